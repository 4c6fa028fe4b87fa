#pragma once

#include <string>
#include <vector>

#include "timeline/trace.hpp"

namespace warpscope::record {

struct Recording {
  timeline::Trace trace;
  /// The program's exit status, or 128 plus the signal that ended it.
  int status = 0;
};

/// Runs an unmodified program, or compiles and runs a .cu file, on our terminal, and records it and its children.
/// Ctrl-C and SIGTERM end the program and not the caller, so that what was recorded is kept. Throws InputError if it
/// cannot be started.
Recording record_program(const std::vector<std::string>& command);

}  // namespace warpscope::record
