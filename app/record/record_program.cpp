#include "record/record_program.hpp"

#include <fmt/ranges.h>

#include <atomic>
#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/interrupt.hpp"
#include "base/process.hpp"
#include "compile/compile.hpp"
#include "gpu/devices.hpp"
#include "record/read_log.hpp"
#include "timeline/text.hpp"

namespace warpscope::record {
namespace {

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

std::string executable_for(const std::filesystem::path& program, const TemporaryFolder& build,
                           const std::stop_token& stop) {
  if (program.extension() == ".cu") {
    const gpu::Survey& survey = gpu::survey();
    if (survey.gpus.empty())
      throw InputError(
          "running {} needs a GPU, and there is none here ({}); `warpscope analyze` runs its kernels without one",
          program.string(), survey.problem);
    return build_program({.file = program}, survey.gpus.front().limits.architecture, build, stop);
  }
  // A bare name means one on PATH, else one in this folder.
  const bool is_local = !program.has_parent_path() && !find_on_path(program) && std::filesystem::exists(program);
  return is_local ? "." / program : program;
}

}  // namespace

Recording record_program(const std::vector<std::string>& command) {
  const std::string library = recorder_path();
  if (!std::filesystem::exists(library))
    throw InputError("cannot record: {} is missing from this installation", library);
  const Interrupt interrupt;  // While compiling.
  const TemporaryFolder logs, build;
  std::vector<std::string> arguments = command;
  arguments.front() = executable_for(command.front(), build, interrupt.token());
  Recording recording;
  {
    const SignalRelay relay;
    recording.status = run_process({.arguments = arguments,
                                    .environment = {{"CUDA_INJECTION64_PATH", library},
                                                    {"NVTX_INJECTION64_PATH", library},
                                                    {recorder::folder_variable, logs.path()}},
                                    .foreground = true,
                                    .on_start = [](int process) { running_program = process; }})
                           .status;
  }
  timeline::Trace& trace = recording.trace = read_logs(logs.path());
  trace.title = timeline::valid_utf8(std::filesystem::path(command.front()).filename().string());
  trace.parameters = timeline::valid_utf8(fmt::format("{}", fmt::join(command, " ")));
  if (recording.status != 0) trace.notes.push_back(fmt::format("The program ended with status {}.", recording.status));
  return recording;
}

}  // namespace warpscope::record
