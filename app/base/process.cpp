#include "base/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <reproc++/drain.hpp>
#include <reproc++/reproc.hpp>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/messages.hpp"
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

/// Whether a program may outlast the thread that starts it.
enum class Stay : std::uint8_t { with_thread, until_dismissed };

/// Runs between fork and exec, so it must not allocate.
void confine(const Command& command, Stay stay) {
  const auto limit = [](auto resource, rlim_t value) {
    const rlimit both{value, value};
    setrlimit(resource, &both);
  };
  if (stay == Stay::with_thread) prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (command.foreground) return;
  setpgid(0, 0);
  limit(RLIMIT_CORE, 0);
  // Should we be killed outright, this still ends a grandchild that spins.
  if (command.time_limit && stay == Stay::with_thread) limit(RLIMIT_CPU, command.time_limit->count() / 1000 + 2);
  if (command.memory_limit) limit(RLIMIT_DATA, *command.memory_limit);
  if (command.on_output) std::ignore = write(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "1000", 4);
}

pid_t start(reproc::process& process, const Command& command, reproc::options& options, Stay stay) {
  const std::string& name = command.arguments.at(0);
  const fs::path program = name.find('/') != std::string::npos ? fs::absolute(name) : find_on_path(name).value_or("");
  if (!is_executable(program)) throw InputError("cannot run {}: there is no such program", name);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environment_for(command);
  std::vector<char*> argv = pointers_to(arguments);
  std::vector<char*> envp = pointers_to(environment);

  options.working_directory = command.folder.empty() ? nullptr : command.folder.c_str();
  // reproc cannot start a process group, so we ask it only for the fork.
  const auto [is_child, start_error] = process.fork(options);
  if (start_error) throw InputError("cannot run {}: {}", name, start_error.message());
  if (is_child) {
    confine(command, stay);
    execve(program.c_str(), argv.data(), envp.data());
    _exit(127);
  }

  const pid_t pid = process.pid().first;
  if (!command.foreground) setpgid(pid, pid);
  return pid;
}

void throw_if_failed(const Command& command, std::error_code error) {
  const std::string short_name = fs::path(command.arguments.at(0)).filename();
  if (error == std::errc::timed_out)
    throw InputError("{} was stopped after the limit of {:g} s", short_name, command.time_limit->count() / 1000.0);
  if (error == std::errc::file_too_large)
    throw InputError("{} wrote more than the limit of {} bytes", short_name, command.output_limit);
  if (error) throw InputError("cannot read what {} wrote: {}", short_name, error.message());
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
  reproc::options options;
  options.redirect.parent = command.foreground;
  if (!command.foreground) {
    options.redirect.in.type = reproc::redirect::discard;
    options.redirect.err.type = command.on_output ? reproc::redirect::stdout_ : reproc::redirect::pipe;
  }
  if (command.time_limit) options.deadline = *command.time_limit;

  reproc::process process;
  const pid_t pid = start(process, command, options, Stay::with_thread);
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
  throw_if_failed(command, error);
  return result;
}

struct Server::State {
  ~State() {
    close(socket);
    if (pid == 0) return;
    kill(pid, SIGKILL);
    process.wait(reproc::infinite);
  }

  Command command;
  reproc::process process;
  pid_t pid = 0;
  int socket = -1;
};

Server::Server(Command command) : state_(std::make_unique<State>(std::move(command))) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_if_failed(state_->command, {errno, std::generic_category()});
  state_->socket = ends[0];
  const State theirs{.socket = ends[1]};  // It closes our copy of their end.
  if (const auto limit = state_->command.time_limit) {
    const timeval patience{limit->count() / 1000, limit->count() % 1000 * 1000};
    setsockopt(state_->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  }
  reproc::options options;
  options.redirect.in.handle = theirs.socket;
  options.redirect.out.type = options.redirect.err.type = reproc::redirect::discard;
  state_->pid = start(state_->process, state_->command, options, Stay::until_dismissed);
}

Server::~Server() = default;

std::optional<std::string> Server::ask(std::string_view request, const std::stop_token& stop) {
  const auto end = [&] { kill(state_->pid, SIGKILL); };
  std::optional<std::string> answer;
  int cause = 0;
  if (const std::stop_callback on_stop(stop, end); send_message(state_->socket, request)) {
    answer = receive_message(state_->socket, state_->command.output_limit);
    cause = errno;
  }
  throw_if_cancelled(stop);
  if (answer) return answer;
  end();
  if (cause == EAGAIN || cause == EMSGSIZE)
    throw_if_failed(state_->command,
                    std::make_error_code(cause == EAGAIN ? std::errc::timed_out : std::errc::file_too_large));
  return std::nullopt;
}

}  // namespace warpscope
