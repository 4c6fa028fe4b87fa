#pragma once

#include "cpu/state.hpp"

namespace warpscope::cpu {

/// Takes blocks from the run, one after another, until none is left or the run stops. While all the blocks that it
/// holds wait on memory, it takes another, as a GPU would have it resident already.
void run_blocks(Worker& worker);

}  // namespace warpscope::cpu
