#pragma once

#include "cpu/state.hpp"

namespace warpscope::cpu {

/// Points the context at one warp of its block.
void select_warp(Context& context, Warp& warp);

/// Runs the context's warp, always its lowest basic block first, until no lane can go on: each has exited, waits at
/// a barrier or for other lanes, or has given way in a loop that waits on memory.
void run_warp(Context& context);

/// Adds lanes to a list of paths, joining those that are already at that block.
void add_path(std::vector<Path>& paths, Path path);

}  // namespace warpscope::cpu
