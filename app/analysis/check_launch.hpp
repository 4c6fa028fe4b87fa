#pragma once

#include <cstdint>

#include "analysis/device.hpp"
#include "analysis/program.hpp"

namespace warpscope {

/// Throws InputError, naming the limit, where the device would refuse to launch the kernel in this shape.
void check_launch(const DeviceLimits& device, const Program& program, const Dim3& grid, const Dim3& block,
                  std::uint32_t dynamic_shared_bytes);

}  // namespace warpscope
