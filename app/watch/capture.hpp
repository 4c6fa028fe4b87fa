#pragma once

#include "watch/program.hpp"

namespace warpscope::watch {

/// Called just before a launch that is not going into a graph. Where capture_orders.hpp asks for it, this waits for the
/// device and saves the launch with all the memory that it can reach.
void capture_launch(const KernelLaunch& launch);

}  // namespace warpscope::watch
