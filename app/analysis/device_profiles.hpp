#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/device.hpp"

namespace warpscope {

/// A GPU described by a file in assets/devices.
struct DeviceProfile {
  /// The file's name: "h100".
  std::string id;
  DeviceLimits limits;
  /// Which figures were measured and which are published ones.
  std::string provenance;
};

/// Oldest first.
const std::vector<DeviceProfile>& device_profiles();

/// An empty id gives the default. Throws InputError, listing the ids.
const DeviceProfile& device_profile(std::string_view id);

}  // namespace warpscope
