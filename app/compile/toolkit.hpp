#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace warpscope {

/// The CUDA compilers on this machine.
struct Toolkit {
  std::filesystem::path bin;
  std::filesystem::path include;
  /// Empty where the library is not installed.
  std::filesystem::path nvrtc;
  /// Changes when the compilers do; part of every cache key.
  std::string identity;
};

/// Looks in $WARPSCOPE_CUDA, where the build found it, on PATH and in /usr/local/cuda. Throws InputError, saying what
/// to install.
const Toolkit& toolkit();

/// The toolkit of the first of these paths to nvcc that exists and is new enough. Throws as `toolkit` does.
Toolkit first_toolkit(const std::vector<std::filesystem::path>& compilers);

/// The time and memory that any compiler may take. $WARPSCOPE_COMPILE_SECONDS changes the time.
Command compiler_limits();

/// Runs the toolkit's program `arguments[0]` in `folder`, which also takes its temporary files.
ProcessResult run_tool(std::vector<std::string> arguments, const std::filesystem::path& folder,
                       const std::stop_token& stop);

}  // namespace warpscope
