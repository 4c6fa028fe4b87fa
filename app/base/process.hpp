#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace warpscope {

struct Command {
  /// The program, by path or by name on PATH, then its arguments. No shell sees them.
  std::vector<std::string> arguments;
  /// Empty for our own.
  std::filesystem::path folder;
  /// Set on top of our own environment.
  std::map<std::string, std::string> environment;
  /// Not applied in the foreground.
  std::optional<std::chrono::milliseconds> time_limit;
  /// Output past this many bytes stops the program.
  std::size_t output_limit = std::size_t{256} << 20;
  /// How much memory it, and each program that it starts, may allocate.
  std::optional<std::size_t> memory_limit;
  /// The program shares our terminal: nothing is captured, Ctrl-C reaches it, and its own children are left to it.
  bool foreground = false;
  /// Given its output and errors as they come, in one stream, in place of ProcessResult's and with no limit. Should
  /// memory run out, such a program is the first that the system ends.
  std::function<void(std::string_view)> on_output;
  /// Told the program's process id, for passing signals on.
  std::function<void(int)> on_start;
};

struct ProcessResult {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs a program to its end. Whatever it started is ended with it. Throws Cancelled on `stop`, and InputError if it
/// cannot be started or passes a limit.
ProcessResult run_process(const Command& command, const std::stop_token& stop = {});

/// A program of ours that stays, and answers one request after another on its standard input (base/messages.hpp).
/// It must end by itself when that closes.
class Server {
 public:
  /// The command's limits of time and output hold for each answer. Throws InputError.
  explicit Server(Command command);
  ~Server();

  /// Nothing if the program has ended. Throws as run_process does. After either, it answers no more.
  std::optional<std::string> ask(std::string_view request, const std::stop_token& stop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The first executable file of that name on PATH.
std::optional<std::filesystem::path> find_on_path(const std::string& name);

}  // namespace warpscope
