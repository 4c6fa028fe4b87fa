#include "record/captured_run.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "channel/capture_orders.hpp"

namespace warpscope::record {

using namespace std::chrono_literals;

CapturedRun::CapturedRun(std::shared_ptr<const UserProgram> program, ProgramRun how, const std::stop_token& stop,
                         std::uint64_t budget_bytes)
    : program_(std::move(program)), how_(std::move(how)), budget_bytes_(budget_bytes) {
  recording_ = program_->run(program_->uses_gpu() ? how_ : with_orders(std::exchange(budget_bytes_, 0), ""), stop);
  was_stopped_ = stop.stop_requested();
  how_.on_output = [](std::string_view) {};
  name_launches();
}

ProgramRun CapturedRun::with_orders(std::uint64_t budget_bytes, const std::string& wanted) const {
  ProgramRun how = how_;
  how.environment.insert({{channel::capture_folder_variable, folder_.path()},
                          {channel::capture_budget_variable, std::to_string(budget_bytes)},
                          {channel::capture_wanted_variable, wanted}});
  return how;
}

void CapturedRun::name_launches() {
  const timeline::Trace& trace = recording_.trace;
  channel::LaunchNames names;
  std::uint32_t last_call = timeline::none;
  for (std::uint32_t operation = 0; operation < trace.operations.size(); ++operation) {
    const timeline::Work& work = trace.work_of(operation);
    if (work.kind != timeline::OperationKind::kernel) continue;
    launches_.push_back(operation);
    names_.emplace_back();
    const std::uint32_t call = trace.operations[operation].call;
    if (call == timeline::none) continue;
    // A kernel's children have its call, or none.
    if (used_gpu() && (std::exchange(last_call, call) == call ||
                       trace.names[trace.calls[call].name].find("Graph") != std::string::npos))
      continue;
    names_.back() = names.next(trace.name_of(operation), trace.devices[trace.device_of(operation)].number,
                               used_gpu() ? 0 : trace.calls[call].thread, work.grid, work.block);
  }
}

std::string CapturedRun::name_of(std::uint32_t operation) const {
  const auto found = std::ranges::lower_bound(launches_, operation);
  return found != launches_.end() && *found == operation ? names_[found - launches_.begin()] : "";
}

CapturedRun::Availability CapturedRun::availability(std::uint32_t operation) const {
  const std::string name = name_of(operation);
  if (name.empty()) return Availability::none;
  std::error_code ignored;
  return exists(folder_.path() / name, ignored) ? Availability::captured : Availability::by_running_again;
}

void CapturedRun::run_again(const std::string& wanted) {
  // Beyond the budget, only the latest is kept.
  std::error_code ignored;
  if (!last_wanted_.empty()) remove(folder_.path() / last_wanted_, ignored);
  last_wanted_ = wanted;
  again_problem_ = "the program did not make this launch when it was run again";
  running_again_ = true;
  const std::scoped_lock lock(again_mutex_);
  again_ =
      std::jthread([this, how = with_orders(std::exchange(budget_bytes_, 0), wanted)](const std::stop_token& stop) {
        try {
          program_->run(how, stop);
        } catch (const std::exception& error) {
          again_problem_ = error.what();
        }
        running_again_ = false;
      });
}

void CapturedRun::stop_running_again() {
  const std::scoped_lock lock(again_mutex_);
  again_.request_stop();
}

std::shared_ptr<const Capture> CapturedRun::capture(std::uint32_t operation, const std::stop_token& stop) {
  const std::string name = name_of(operation);
  if (name.empty())
    throw InputError("a graph or another kernel made this launch, and on a GPU those cannot be captured");
  const std::filesystem::path file = folder_.path() / name;
  const std::filesystem::path problem = folder_.path() / (name + channel::problem_extension);
  for (bool asked = false;; std::this_thread::sleep_for(10ms)) {
    const bool is_running = running_again_;
    const bool answered = exists(file) || (exists(problem) && file_size(problem) > 0);
    if (was_stopped_ && (answered || stop.stop_requested())) stop_running_again();
    throw_if_cancelled(stop);
    if (answered) break;
    if (is_running) continue;
    if (std::exchange(asked, true)) throw InputError("{}", again_problem_);
    run_again(name);
  }
  if (exists(file)) return read_capture(file);
  const std::string reason = read_file(problem, 1 << 20);
  remove(problem);
  throw InputError("this launch could not be captured: {}", trim(reason));
}

}  // namespace warpscope::record
