#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "analysis/launch.hpp"
#include "compile/source_request.hpp"

namespace warpscope {

struct Capture;

/// A launch as the user states it. Whatever is left out gets a default.
struct LaunchRequest {
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<std::uint32_t> shared_bytes;
  /// By name of parameter, member (`p.x`) or variable: a VALUE as the command line takes it.
  std::map<std::string, std::string> arguments;
  /// A launch that a program made. What is left out is then as the program had it, and nothing is guessed.
  std::shared_ptr<const Capture> capture;

  friend bool operator==(const LaunchRequest&, const LaunchRequest&) = default;
};

}  // namespace warpscope
