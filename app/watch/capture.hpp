#pragma once

#include "watch/program.hpp"

/// Saves launches with all the memory that they can reach, where channel/capture_orders.hpp asks for it.
namespace warpscope::watch {

/// Each is called just before its call, with the program's mutex held.
void capture_launch(const KernelLaunch& launch);
void capture_graph_launch();

}  // namespace warpscope::watch
