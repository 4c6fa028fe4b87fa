#include "ui/model/program_runner.hpp"

#include <magic_enum/magic_enum.hpp>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "channel/journal.hpp"
#include "compile/unit.hpp"
#include "ui/model/failure.hpp"
#include "ui/model/program_text.hpp"

namespace warpscope::ui {

using namespace std::chrono_literals;

struct ProgramRunner::Report {
  std::stop_source stop;
  std::atomic<Phase> phase;

  std::mutex output_mutex;
  ProgramOutput output;
  std::atomic<bool> has_printed = false;

  /// These are for the window once the phase is idle.
  std::shared_ptr<record::CapturedRun> run;
  std::shared_ptr<const Capture> launch;
  std::optional<Failure> failure;
};

ProgramRunner::ProgramRunner(const EngineOptions& options, const std::function<void()>& wake)
    : options_(options),
      wake_(wake),
      timeline_(make_timeline_panel(wake)),
      thread_([this](const std::stop_token& quit) { serve(quit); }) {
  clear();
}

ProgramRunner::~ProgramRunner() { stop(); }

ProgramRunner::Order ProgramRunner::order_for(const lessons::Setup& setup) const {
  Order order{setup.request().source, setup.device, setup.program.arguments, setup.program.devices,
              setup.program.on_cpu ? EngineChoice::cpu : options_.engine};
  order.source.edits[file_] = text_;
  order.source.kernel.clear();
  order.source.as_written = false;
  return order;
}

void ProgramRunner::follow(const lessons::Setup& setup, Documents& documents) {
  file_ = setup.source.file;
  const std::string& text = documents.text(file_, setup.source.edits);
  if (text != text_) main_line_ = line_of_main(text_ = text);
  is_current_ = has_same_lines_ = false;
  if (!order_) return;
  try {
    const Order now = order_for(setup);
    is_current_ = now == order_;
    has_same_lines_ = now.source.edits == order_->source.edits;
  } catch (const InputError&) {
    return;  // Running it says what is wrong with the formula.
  }
}

bool ProgramRunner::has_main() const { return main_line_ && lower_case(file_.extension().string()) == ".cu"; }

std::shared_ptr<const record::UserProgram> ProgramRunner::build(Order order, const std::stop_token& stop) {
  order.arguments.clear();
  if (built_ && built_->order == order && std::ranges::all_of(built_->inputs, &FileStamp::is_current))
    return built_->program;
  const record::ProgramRequest request{.source = order.source,
                                       .engine = order.engine,
                                       .gpu_ordinal = options_.gpu_ordinal,
                                       .device = order.device,
                                       .simulated_devices = order.devices};
  built_ = {order, gather_unit(order.source).inputs, std::make_shared<record::UserProgram>(request, stop)};
  return built_->program;
}

void ProgramRunner::run(const lessons::Setup& setup) {
  if (!has_main()) throw InputError("there is no program to run: that takes a .cu file with a main function");
  const Order order = order_for(setup);
  const std::vector<std::string> arguments = split_arguments(order.arguments);
  clear();
  order_ = order;
  is_current_ = has_same_lines_ = true;
  submit(Phase::compiling, [this, order, arguments](Report& report, const std::stop_token& stop) {
    std::shared_ptr<const record::UserProgram> program = build(order, stop);
    throw_if_cancelled(stop);
    report.phase = Phase::running;
    const auto print = [&report](std::string_view bytes) {
      const std::scoped_lock lock(report.output_mutex);
      report.output.append(bytes);
      report.has_printed = true;
    };
    // A program's data is usually beside it. Nothing is written beside a lesson.
    const std::filesystem::path& file = order.source.file;
    std::error_code ignored;
    const bool has_folder = !Documents::is_shipped(file) && is_directory(file.parent_path(), ignored);
    report.run = std::make_shared<record::CapturedRun>(
        std::move(program),
        record::ProgramRun{.arguments = arguments, .folder = has_folder ? file.parent_path() : "", .on_output = print},
        stop);
  });
}

void ProgramRunner::open_launch(std::uint32_t operation) {
  if (!last_) return;
  submit(Phase::capturing, [run = last_, operation](Report& report, const std::stop_token& stop) {
    report.launch = run->capture(operation, stop);
  });
}

void ProgramRunner::stop() {
  if (awaited_) awaited_->stop.request_stop();
  if (last_) last_->stop_running_again();
}

void ProgramRunner::clear() {
  stop();
  phase_ = Phase::idle;
  awaited_.reset();
  order_.reset();
  is_current_ = has_same_lines_ = false;
  output_ = {};
  last_.reset();
  failure_.reset();
  launch_.reset();
  problem_.reset();
  place_.reset();
  timeline_->show_recording(std::make_shared<timeline::Trace>(), {});
}

void ProgramRunner::submit(Phase phase, Work work) {
  if (awaited_) awaited_->stop.request_stop();
  awaited_ = std::make_shared<Report>();
  awaited_->phase = phase_ = phase;
  const std::scoped_lock lock(mutex_);
  pending_ = [report = awaited_, work = std::move(work)] {
    report->failure = failure_of([&] { work(*report, report->stop.get_token()); });
    report->phase = Phase::idle;
  };
  changed_.notify_one();
}

void ProgramRunner::serve(const std::stop_token& quit) {
  for (std::unique_lock lock(mutex_); changed_.wait(lock, quit, [&] { return pending_ != nullptr; }); lock.lock()) {
    const std::function<void()> job = std::exchange(pending_, nullptr);
    lock.unlock();
    job();
    wake_();
  }
}

bool ProgramRunner::update() {
  if (!awaited_) return false;
  const Phase before = std::exchange(phase_, awaited_->phase);
  const bool is_due = phase_ == Phase::idle || Clock::now() - output_taken_ > 50ms;
  const bool printed = is_due && awaited_->has_printed.exchange(false);
  if (printed) {
    const std::scoped_lock lock(awaited_->output_mutex);
    output_ = awaited_->output;
    output_taken_ = Clock::now();
  }
  if (phase_ != Phase::idle) return printed || phase_ != before;

  const std::shared_ptr<Report> report = std::exchange(awaited_, nullptr);
  if (before == Phase::capturing) {
    launch_ = report->launch;
    if (report->failure && !report->stop.stop_requested()) problem_ = report->failure->message;
  } else {
    take(*report);
  }
  return true;
}

void ProgramRunner::take(Report& report) {
  last_ = std::move(report.run);
  failure_ = std::move(report.failure);
  if (failure_ && !failure_->diagnostics.empty() && failure_->diagnostics[0].line > 0)
    place_ = {failure_->diagnostics[0].file, failure_->diagnostics[0].line};
  if (!last_) return;
  const auto placed = std::ranges::find_if(findings(), &record::ProgramFinding::line);
  if (placed != findings().end()) place_ = {placed->file, placed->line};
  timeline_->show_recording(std::make_shared<timeline::Trace>(last_->recording().trace),
                            {[this](std::uint32_t operation) { return invitation(operation); },
                             [this](std::uint32_t operation) { open_launch(operation); }});
}

std::string ProgramRunner::invitation(std::uint32_t operation) const {
  using enum record::CapturedRun::Availability;
  switch (last_ ? last_->availability(operation) : none) {
    case captured: return "Click to open it with its arguments and memory.";
    case by_running_again: return "Click to run the program again, and open it with its arguments and memory.";
    case none: break;
  }
  return "A graph or another kernel launched it, so it cannot be opened.";
}

const std::vector<record::ProgramFinding>& ProgramRunner::findings() const {
  static const std::vector<record::ProgramFinding> none;
  return last_ ? last_->recording().findings : none;
}

std::optional<double> ProgramRunner::fact(const std::string& name) const {
  using record::ProgramFinding;
  const std::string_view words = std::string_view(name).substr(name.find('.') + 1);
  if (name.starts_with("printed.")) return output_.lines_with(words);
  if (name.starts_with("output.")) return output_.number_after(words).value_or(0);
  if (name == "output_lines") return output_.lines();
  if (name == "ran") return last_ && !last_->was_stopped();
  if (name == "exit_status") return last_ ? last_->recording().status : 0;
  if (name == "launches") return last_ ? last_->launches().size() : 0;
  if (name == "on_gpu") return last_ && last_->used_gpu();
  if (name == "findings") return findings().size();
  if (name == "errors") return std::ranges::count(findings(), Severity::error, &ProgramFinding::severity);

  if (!magic_enum::enum_contains<channel::HostMistake>(name) && !magic_enum::enum_contains<FindingKind>(name))
    return std::nullopt;
  std::string kind = name;
  std::ranges::replace(kind, '_', '-');
  return std::ranges::count(findings(), kind, &ProgramFinding::kind);
}

}  // namespace warpscope::ui
