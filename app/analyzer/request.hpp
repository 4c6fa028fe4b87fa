#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "analysis/launch.hpp"
#include "compile/source_request.hpp"

namespace warpscope {

/// A launch as the user states it. Whatever is left out gets a default.
struct LaunchRequest {
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<std::uint32_t> shared_bytes;
  /// By name of parameter, member (`p.x`) or variable: a VALUE as the command line takes it.
  std::map<std::string, std::string> arguments;

  friend bool operator==(const LaunchRequest&, const LaunchRequest&) = default;
};

}  // namespace warpscope
