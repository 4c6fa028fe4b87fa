#pragma once

#include <cstdint>

#include "analysis/device.hpp"

namespace warpscope {

enum class Limiter : std::uint8_t { warps, blocks, registers, shared_memory };

struct BlockNeeds {
  std::uint32_t threads = 0;
  std::uint32_t registers = 0;
  /// Static and dynamic.
  std::uint32_t shared_bytes = 0;
};

struct Occupancy {
  std::uint32_t blocks_per_sm = 0;
  double percent = 0;
  Limiter limiter = Limiter::warps;
  /// How many blocks each resource alone would allow.
  std::uint32_t by_warps = 0;
  std::uint32_t by_blocks = 0;
  std::uint32_t by_registers = 0;
  std::uint32_t by_shared_memory = 0;
};

Occupancy occupancy(const DeviceLimits& device, const BlockNeeds& needs);

}  // namespace warpscope
