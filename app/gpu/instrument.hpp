#pragma once

#include <cstdint>
#include <string>

#include "analysis/probe_plan.hpp"

namespace warpscope::gpu {

inline constexpr const char* probed_kernel_name = "probed";

/// The program as PTX that counts, guards every address, and can neither hang nor fault.
///
/// The probes contain atomics and polls, which would let the hardware run a warp's lanes apart where the user's
/// kernel runs them together. So the warp never really diverges. Each lane holds the number of the basic block that
/// it wants next; the whole warp sweeps over the blocks in order, running each for the lanes that want it and going
/// round a loop while any lane does. That is the CPU engine's rule, lowest block first. Lanes that must wait for others
/// are parked; the end of the sweep releases those that may go on, and the sweep starts again.
std::string instrument(const Program& program, const ProbePlan& plan, std::uint32_t architecture);

}  // namespace warpscope::gpu
