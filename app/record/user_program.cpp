#include "record/user_program.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ranges>

#include "analysis/device_profiles.hpp"
#include "analyzer/choose_gpu.hpp"
#include "base/machine.hpp"
#include "base/process.hpp"
#include "base/symbols.hpp"
#include "base/text.hpp"
#include "compile/compile.hpp"
#include "gpu/devices.hpp"
#include "record/pinned_speed.hpp"
#include "record/program_findings.hpp"
#include "record/program_forecast.hpp"
#include "record/read_log.hpp"
#include "timeline/text.hpp"
#include "timeline/timing.hpp"

namespace warpscope::record {
namespace {

constexpr std::uint32_t max_simulated_devices = 16;
constexpr int killed_status = 128 + SIGKILL;

std::atomic<int> running_program;

/// A terminal sends its signals to the program too; those from another process were aimed at us alone.
void pass_on(int number, siginfo_t* sender, void*) {
  if (const int program = running_program; program > 0 && sender->si_code <= 0) kill(program, number);
}

class SignalRelay {
 public:
  SignalRelay() {
    struct sigaction relay{};
    relay.sa_sigaction = pass_on;
    relay.sa_flags = SA_SIGINFO | SA_RESTART;
    for (auto& [number, before] : saved_)
      if (sigaction(number, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) sigaction(number, &relay, nullptr);
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    running_program = 0;
    for (const auto& [number, before] : saved_) sigaction(number, &before, nullptr);
  }

 private:
  std::array<std::pair<int, struct sigaction>, 4> saved_{{{SIGINT, {}}, {SIGTERM, {}}, {SIGHUP, {}}, {SIGQUIT, {}}}};
};

/// A bare name means one on PATH, else one in this folder.
std::string located(const std::filesystem::path& program) {
  const bool is_local = !program.has_parent_path() && !find_on_path(program) && std::filesystem::exists(program);
  const std::filesystem::path path = is_local ? "." / program : program;
  if (path.has_parent_path() && is_regular_file(path) && access(path.c_str(), X_OK) != 0)
    throw InputError("cannot run {}: it is not executable, and only a .cu file is compiled first", program.string());
  return path;
}

/// A value of CUDA_VISIBLE_DEVICES that leaves one of the devices that we see.
std::string only_device(int ordinal) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::vector<std::string_view> names = split(visible != nullptr ? visible : "", ',');
  return std::cmp_less(ordinal, names.size()) ? std::string(names[ordinal]) : std::to_string(ordinal);
}

int run_on_terminal(Command command, const std::stop_token& stop) {
  const SignalRelay relay;
  command.foreground = true;
  command.on_start = [](int process) { running_program = process; };
  return run_process(command, stop).status;
}

int run_beside_us(Command command, const std::stop_token& stop) {
  command.memory_limit = machine_memory_bytes() / 4 * 3;
  return run_process(command, stop).status;
}

}  // namespace

struct UserProgram::State {
  ProgramRequest request;
  /// An executable that the user built can only use a GPU.
  bool uses_gpu = true;

  std::optional<Executable> executable;
  channel::Job job;
  /// Indexes of Unit::files, by the PTX's `.file` number.
  std::map<std::uint32_t, std::size_t> files;

  void build(const std::stop_token& stop) {
    const bool is_simulated =
        request.engine == EngineChoice::automatic && (!request.device.empty() || request.simulated_devices != 1);
    const auto gpu = choose_gpu(is_simulated ? EngineChoice::cpu : request.engine, request.gpu_ordinal);
    uses_gpu = gpu.has_value();
    const DeviceProfile& profile = device_profile(request.device);
    executable.emplace(request.source, (gpu ? gpu->limits : profile.limits).architecture,
                       gpu ? CudaRuntime::nvidia : CudaRuntime::cpu, stop);

    const bool has_timing = std::ranges::count(timeline::timing_ids(), profile.id) != 0;
    job = {.ptx_file = executable->ptx_file(),
           .cudart_file = cudart_file(),
           .device = profile.id,
           .timing = has_timing ? profile.id : std::string(timeline::default_timing),
           .devices = request.simulated_devices};
    const ptx::File code = ptx::parse(read_file(executable->ptx_file(), ptx_limit_bytes));
    for (const auto& [number, path] : code.source_paths) {
      if (const auto file = executable->unit().file_for(path)) {
        files[number] = *file;
        job.user_files.push_back(number);
      }
    }
    for (const ptx::Function& function : code.functions) {
      if (!function.is_kernel || !function.is_defined) continue;
      const auto used = executable->kernels().find(function.name);
      const KernelResources resources = used != executable->kernels().end() ? used->second : KernelResources();
      channel::KernelFacts& facts = job.kernels.emplace_back(function.name, resources.registers, resources.stack_bytes);
      for (const ptx::Variable& parameter : function.parameters) facts.parameter_bytes.push_back(parameter.bytes);
    }
  }

  /// The engine calls an allocation after the argument that points to it, as in "argument_2[7]". Parameters' names
  /// take a compile with debug information, which only a run with such a finding pays for.
  void name_parameters(std::vector<std::vector<channel::Entry>>& journals, const std::stop_token& stop) const {
    constexpr std::string_view mark = "argument_";
    std::shared_ptr<const Module> module;
    for (channel::Entry& entry : journals | std::views::join) {
      auto* finding = std::get_if<channel::KernelFinding>(&entry);
      if (finding == nullptr || finding->kernel.empty() || finding->message.find(mark) == std::string::npos) continue;
      if (!std::ranges::all_of(executable->unit().inputs, &FileStamp::is_current)) return;
      try {
        if (!module) module = compile(request.source, device_profile(request.device).limits.architecture, stop);
      } catch (const std::exception&) {
        return;  // The run is worth keeping without the names.
      }
      const auto kernel = std::ranges::find_if(module->kernels, [&](const Signature& other) {
        return demangled(other.symbol) == demangled(finding->kernel);
      });
      for (std::size_t i = 0; kernel != module->kernels.end() && i < kernel->parameters.size(); ++i) {
        const std::string numbered = fmt::format("{}{}", mark, i + 1);
        if (const std::size_t at = finding->message.find(numbered + '['); at != std::string::npos)
          finding->message.replace(at, numbered.size(), kernel->parameters[i].name);
      }
    }
  }
};

UserProgram::UserProgram(const ProgramRequest& request, const std::stop_token& stop)
    : state_(std::make_unique<State>(request)) {
  if (request.simulated_devices == 0 || request.simulated_devices > max_simulated_devices)
    throw InputError("there can be 1 to {} simulated devices", max_simulated_devices);
  if (lower_case(request.source.file.extension().string()) == ".cu")
    state_->build(stop);
  else if (request.engine == EngineChoice::cpu)
    throw InputError("{} is built for a GPU; to run a program without one, give its .cu file",
                     request.source.file.string());
}

UserProgram::~UserProgram() = default;

bool UserProgram::uses_gpu() const { return state_->uses_gpu; }

Recording UserProgram::run(const ProgramRun& how, const std::stop_token& stop) const {
  const State& state = *state_;
  const std::filesystem::path& named = state.request.source.file;
  const TemporaryFolder logs, journal_folder;
  Command command{.arguments = {state.executable ? state.executable->file().string() : located(named)},
                  .folder = how.folder,
                  .environment = how.environment,
                  .on_output = how.on_output};
  command.arguments.insert(command.arguments.end(), how.arguments.begin(), how.arguments.end());
  if (state.uses_gpu) {
    const std::string library = recorder_path();
    if (!std::filesystem::exists(library))
      throw InputError("cannot record: {} is missing from this installation", library);
    command.environment.insert({{recorder::injection_variable, library},
                                {"NVTX_INJECTION64_PATH", library},
                                {recorder::folder_variable, logs.path()}});
    if (state.request.gpu_ordinal != 0)
      command.environment["CUDA_VISIBLE_DEVICES"] = only_device(state.request.gpu_ordinal);
  }
  if (state.executable) {
    channel::Job job = state.job;
    job.is_output_watched = static_cast<bool>(how.on_output);
    channel::write_job(journal_folder.path(), job);
    command.environment[channel::folder_variable] = journal_folder.path();
  }

  Recording recording;
  try {
    recording.status = how.on_output ? run_beside_us(command, stop) : run_on_terminal(command, stop);
  } catch (const Cancelled&) {
    recording.status = killed_status;
  }
  std::vector<std::vector<channel::Entry>> journals = channel::read_journals(journal_folder.path());
  timeline::Trace& trace = recording.trace = state.uses_gpu ? read_logs(logs.path()) : predict_run(journals, state.job);
  if (state.executable) {
    state.name_parameters(journals, stop);
    recording.findings = findings_in(journals, *state.executable, state.files, recording.status == 0);
    std::ranges::copy(state.executable->assumptions(), std::back_inserter(trace.notes));
  }
  if (state.uses_gpu && recording.status == 0) add_pinned_speed(trace, {});
  command.arguments.front() = named;
  trace.title = timeline::valid_utf8(named.filename().string());
  trace.parameters = timeline::valid_utf8(fmt::format("{}", fmt::join(command.arguments, " ")));
  if (stop.stop_requested())
    trace.notes.emplace_back("The program was stopped.");
  else if (recording.status != 0)
    trace.notes.push_back(fmt::format("The program ended with status {}.", recording.status));
  return recording;
}

}  // namespace warpscope::record
