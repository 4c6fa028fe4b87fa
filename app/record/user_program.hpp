#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analyzer.hpp"
#include "timeline/trace.hpp"

namespace warpscope::record {

/// Which program to run, and on what.
struct ProgramRequest {
  /// A .cu file, or an executable by path or by name.
  SourceRequest source;
  EngineChoice engine = EngineChoice::automatic;
  int gpu_ordinal = 0;
  /// Without a GPU: the device profile, by id or empty for the default, and how many such devices the program sees.
  std::string device;
  std::uint32_t simulated_devices = 1;
};

struct ProgramRun {
  std::vector<std::string> arguments;
  /// Empty for our own.
  std::filesystem::path folder;
  /// Set on top of our own.
  std::map<std::string, std::string> environment;
  /// Given standard output and error as they come; the program then has no input, and limited memory. Without it the
  /// program shares our terminal, and Ctrl-C and SIGTERM end the program and not the caller.
  std::function<void(std::string_view)> on_output;
};

/// A mistake that a program made while it ran.
struct ProgramFinding {
  /// A FindingKind's name for one in a kernel; else a channel::HostMistake's, with dashes.
  std::string kind;
  Severity severity = Severity::error;
  /// Empty and 0 where no line of the user's is known.
  std::filesystem::path file;
  std::uint32_t line = 0;
  std::string message;
};

struct Recording {
  timeline::Trace trace;
  /// The program's exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::vector<ProgramFinding> findings;
};

/// A user's program, compiled once if it is source, that can be run any number of times in a process of its own.
class UserProgram {
 public:
  /// Throws CompileError, InputError or Cancelled.
  explicit UserProgram(const ProgramRequest& request, const std::stop_token& stop = {});
  ~UserProgram();

  /// `stop` ends the program. As after a crash, what it did until then is kept. Throws InputError if it cannot start.
  Recording run(const ProgramRun& how, const std::stop_token& stop = {}) const;

  bool uses_gpu() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpscope::record
