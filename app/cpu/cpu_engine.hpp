#pragma once

#include <memory>

#include "analysis/engine.hpp"

namespace warpscope::cpu {

/// Runs PTX on this machine's cores, 32 lanes a step.
std::unique_ptr<Engine> make_engine();

}  // namespace warpscope::cpu
