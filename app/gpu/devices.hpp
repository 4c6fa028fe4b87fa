#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/device.hpp"

namespace warpscope::gpu {

struct Gpu {
  int ordinal = 0;
  DeviceLimits limits;
  std::uint64_t memory_bytes = 0;
  /// It drives a display, whose driver ends any kernel that runs for a few seconds.
  bool has_watchdog = false;
};

struct Survey {
  /// The GPUs that we can run on.
  std::vector<Gpu> gpus;
  /// Why there is none, in a few words ("no NVIDIA driver"), and what to do about it. Empty where there is one.
  std::string problem;
  std::string next_step;
};

/// Asks the driver, once per process. Works where there is no driver.
const Survey& survey();

}  // namespace warpscope::gpu
