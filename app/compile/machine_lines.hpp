#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/program.hpp"

namespace warpscope {

struct MachineAccess {
  ptx::Access::Kind kind = ptx::Access::Kind::load;
  ptx::Space space = ptx::Space::generic;
  std::uint32_t bytes = 4;
  bool is_predicated = false;
  std::uint32_t loop_depth = 0;
};

/// What the machine code holds for one PTX line.
struct MachineLine {
  /// Plain loads and stores.
  std::vector<MachineAccess> accesses;
  bool has_conditional_jump = false;
};

/// By PTX line; a line that left no machine instruction is missing.
std::map<std::uint32_t, MachineLine> machine_lines(const std::vector<MachineInstruction>& listing);

}  // namespace warpscope
