#pragma once

#include "ptx/kernel.hpp"

namespace warpscope::ptx {

/// Finds the loops that may wait for another thread: those that use what an atomic or volatile read returns. Their
/// back edge gets a second operand, a predicate that is true when the loop seems to be waiting: its reads gave the
/// same as in the round before (and, in case they never do, every so often anyway). Engines then run other lanes
/// and warps first, as GPUs since Volta do.
void mark_spin_loops(Kernel& kernel);

}  // namespace warpscope::ptx
