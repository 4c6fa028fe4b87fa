#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/device.hpp"

namespace warpscope {

/// What a whole program can ask about its device, beyond the limits.
struct Hardware {
  std::uint64_t memory_bytes = 0;
  std::uint32_t l2_bytes = 0;
  std::uint32_t bus_bits = 0;
  std::uint32_t sm_khz = 0;
  std::uint32_t memory_khz = 0;
  std::uint32_t single_to_double_ratio = 0;
};

/// A GPU described by a file in assets/devices.
struct DeviceProfile {
  /// The file's name: "h100".
  std::string id;
  DeviceLimits limits;
  Hardware hardware;
  /// Which figures were measured and which are published ones.
  std::string provenance;
};

/// Oldest first.
const std::vector<DeviceProfile>& device_profiles();

/// An empty id gives the default. Throws InputError, listing the ids.
const DeviceProfile& device_profile(std::string_view id);

}  // namespace warpscope
