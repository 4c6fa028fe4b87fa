#pragma once

#include <cstdint>

namespace warpscope {

/// A run of `Profile::warps_per_bin` consecutive warps, numbered block by block.
struct HeatBin {
  std::uint64_t instructions = 0;
  std::uint64_t lane_instructions = 0;
  std::uint64_t divergent_branches = 0;
  /// On a GPU only: the SM that ran the bin's first warp, and when, counted from the earliest start.
  std::uint32_t sm = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

}  // namespace warpscope
