#pragma once

#include <memory>
#include <vector>

#include "analysis/engine.hpp"
#include "analysis/live_memory.hpp"

namespace warpscope::cpu {

/// How many threads a run may take: the cores that this one is allowed on, as by taskset or a cluster's scheduler.
unsigned usable_cores();

/// Runs PTX on this machine's cores, 32 lanes a step.
std::unique_ptr<Engine> make_engine();

/// The same on a whole program's memory, in place: `arrays` stand in for a launch's buffers and for the variables of
/// kernels from ptx::lower_linked. They are sorted by address, outlive the engine, and may change between runs.
std::unique_ptr<Engine> make_live_engine(const std::vector<LiveArray>& arrays);

}  // namespace warpscope::cpu
