#pragma once

#include <cstdint>
#include <vector>

#include "ptx/kernel.hpp"

namespace warpscope::ptx {

/// Splits the code into basic blocks, drops the unreachable ones, and orders the rest so that every loop is
/// contiguous and has one back edge, from its last block, while all other edges lead forwards. Jumps, which index
/// `labels` before, index the code afterwards.
void order_blocks(Kernel& kernel, const std::vector<std::uint32_t>& labels);

}  // namespace warpscope::ptx
