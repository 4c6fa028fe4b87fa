#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/launch.hpp"
#include "analysis/profile.hpp"
#include "analysis/program.hpp"

namespace warpscope {

/// A logged access as the machine code makes it: widened where ptxas merged it with its neighbours.
struct MachineRequest {
  ptx::Space space = ptx::Space::global;
  ptx::Access::Kind kind = ptx::Access::Kind::load;
  bool matrix = false;
  std::uint32_t bytes = 0;
  /// Empty where the machine code makes no request here, because the access was merged into another or removed.
  std::uint32_t mask = 0;
  /// Shared addresses are true offsets in the block's shared memory.
  std::array<std::uint64_t, warp_size> addresses{};
};

MachineRequest machine_request(const Program& program, const Step& step, const LoggedAccess& access);

/// One wavefront of a shared request: the lanes that it serves.
struct BankPass {
  std::uint32_t phase = 0;
  std::uint32_t lanes = 0;
};

struct BankCost {
  std::vector<BankPass> passes;
  std::uint32_t ideal = 0;
};

/// A shared request, pass by pass. There are as many passes as the engines count wavefronts.
BankCost bank_cost(const MachineRequest& request);

}  // namespace warpscope
