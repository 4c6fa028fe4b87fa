#include "base/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <reproc++/drain.hpp>
#include <reproc++/reproc.hpp>

#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

bool is_executable(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

std::vector<std::string> environment_for(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.environment.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : command.environment) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs between fork and exec, so it must not allocate.
void confine(const Command& command) {
  const auto limit = [](auto resource, rlim_t value) {
    const rlimit both{value, value};
    setrlimit(resource, &both);
  };
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (command.foreground) return;
  setpgid(0, 0);
  limit(RLIMIT_CORE, 0);
  // Should we be killed outright, this still ends a grandchild that spins.
  if (command.time_limit) limit(RLIMIT_CPU, command.time_limit->count() / 1000 + 2);
  if (command.memory_limit) limit(RLIMIT_DATA, *command.memory_limit);
  if (command.on_output) std::ignore = write(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "1000", 4);
}

}  // namespace

std::optional<fs::path> find_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "", ':')) {
    fs::path file = fs::path(folder) / name;
    if (file.is_absolute() && is_executable(file)) return file;
  }
  return std::nullopt;
}

ProcessResult run_process(const Command& command, const std::stop_token& stop) {
  throw_if_cancelled(stop);
  const std::string& name = command.arguments.at(0);
  const fs::path program = name.find('/') != std::string::npos ? fs::absolute(name) : find_on_path(name).value_or("");
  if (!is_executable(program)) throw InputError("cannot run {}: there is no such program", name);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environment_for(command);
  std::vector<char*> argv = pointers_to(arguments);
  std::vector<char*> envp = pointers_to(environment);

  reproc::options options;
  options.working_directory = command.folder.empty() ? nullptr : command.folder.c_str();
  options.redirect.parent = command.foreground;
  if (!command.foreground) {
    options.redirect.in.type = reproc::redirect::discard;
    options.redirect.err.type = command.on_output ? reproc::redirect::stdout_ : reproc::redirect::pipe;
  }
  if (command.time_limit) options.deadline = *command.time_limit;

  // reproc cannot start a process group, so we ask it only for the fork.
  reproc::process process;
  const auto [is_child, start_error] = process.fork(options);
  if (start_error) throw InputError("cannot run {}: {}", name, start_error.message());
  if (is_child) {
    confine(command);
    execve(program.c_str(), argv.data(), envp.data());
    _exit(127);
  }

  const pid_t pid = process.pid().first;
  if (!command.foreground) setpgid(pid, pid);
  if (command.on_start) command.on_start(pid);
  const auto end_all = [&] { kill(command.foreground ? pid : -pid, SIGKILL); };

  ProcessResult result;
  std::error_code error;
  {
    const std::stop_callback on_stop(stop, end_all);
    const auto keep = [&](reproc::stream stream, const std::uint8_t* bytes, std::size_t size) {
      const std::string_view text(reinterpret_cast<const char*>(bytes), size);
      if (!command.on_output)
        (stream == reproc::stream::out ? result.output : result.errors).append(text);
      else if (size > 0)
        command.on_output(text);
      const bool too_much = result.output.size() + result.errors.size() > command.output_limit;
      return too_much ? std::make_error_code(std::errc::file_too_large) : std::error_code();
    };
    if (!command.foreground) error = reproc::drain(process, keep, keep);
    // Leave it unreaped, so that its number cannot be reused while we may still signal it.
    siginfo_t ignored;
    while (!error && waitid(P_PID, pid, &ignored, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
    end_all();
  }
  result.status = process.wait(reproc::infinite).first;

  throw_if_cancelled(stop);
  const std::string short_name = fs::path(name).filename();
  if (error == std::errc::timed_out)
    throw InputError("{} was stopped after the limit of {:g} s", short_name, command.time_limit->count() / 1000.0);
  if (error == std::errc::file_too_large)
    throw InputError("{} wrote more than the limit of {} bytes", short_name, command.output_limit);
  if (error) throw InputError("cannot read what {} wrote: {}", short_name, error.message());
  return result;
}

}  // namespace warpscope
