#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "compile/unit.hpp"

namespace warpscope {

struct Build {
  std::string ptx;
  /// From a second compile with -G: whole if it was asked for, else only the debug information. Empty if that failed.
  std::string debug_ptx;
  std::vector<std::string> assumptions;
};

/// Turns a unit into PTX: from the cache, by NVRTC, or by nvcc with what rescue it needs. Throws CompileError.
Build build(Unit unit, std::uint32_t architecture, bool whole_debug_ptx, const std::stop_token& stop);

}  // namespace warpscope
