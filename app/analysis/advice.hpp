#pragma once

#include <vector>

#include "analysis/device.hpp"
#include "analysis/launch.hpp"
#include "analysis/profile.hpp"
#include "analysis/program.hpp"

namespace warpscope {

/// What a run's counts say could be faster: at most one finding for each line and kind, costliest first within a kind.
/// Advice about the launch as a whole is put on `kernel_line`.
std::vector<Finding> advise(const Program& program, const Launch& launch, const Profile& profile,
                            const DeviceLimits& device, ptx::Location kernel_line);

}  // namespace warpscope
