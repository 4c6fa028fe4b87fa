#pragma once

#include <cstdint>
#include <string>

#include "analysis/launch.hpp"

namespace warpscope {

/// The shared memory that a block may use without opting in to more.
inline constexpr std::uint32_t default_shared_limit_bytes = 48 << 10;

/// What a GPU allows and holds: from a profile in assets/devices, or asked of a real one.
struct DeviceLimits {
  std::string name;
  /// 90 for compute capability 9.0.
  std::uint32_t architecture = 0;
  std::uint32_t sm_count = 0;

  std::uint32_t max_threads_per_block = 0;
  Dim3 max_block;
  Dim3 max_grid;
  /// With the opt-in that a launch above 48 KiB needs.
  std::uint32_t max_shared_bytes_per_block = 0;
  std::uint32_t max_registers_per_block = 0;

  std::uint32_t max_threads_per_sm = 0;
  std::uint32_t max_blocks_per_sm = 0;
  std::uint32_t registers_per_sm = 0;
  std::uint32_t shared_bytes_per_sm = 0;
  /// What the driver keeps for itself in each block.
  std::uint32_t reserved_shared_bytes_per_block = 0;
};

}  // namespace warpscope
