#pragma once

#include <cstdint>
#include <optional>

#include "analyzer/analyzer.hpp"

namespace warpscope {

/// The buffer that a kernel most likely writes, before any run has told us.
std::optional<std::uint32_t> likely_output(const Launch& launch);

/// The buffer with the most bytes written; `current` where that is nearly as many.
std::uint32_t most_written(const Profile& profile, std::uint32_t current);

/// The width, height and depth to draw `analysis.shown` with.
Dim3 shape_to_show(const Analysis& analysis);

}  // namespace warpscope
