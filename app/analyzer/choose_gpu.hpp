#pragma once

#include <optional>

#include "analyzer/analyzer.hpp"
#include "gpu/devices.hpp"

namespace warpscope {

/// Nothing for the CPU engine. Throws InputError where a GPU was asked for and is not there.
std::optional<gpu::Gpu> choose_gpu(EngineChoice choice, int ordinal);

}  // namespace warpscope
