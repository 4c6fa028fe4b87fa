#pragma once

#include <string>
#include <vector>

namespace warpscope::cli {

/// Whether one part of this machine works for us.
struct Check {
  std::string part;
  std::string state;
  /// Empty where it works.
  std::string next_step;
};

std::vector<Check> machine_checks();

}  // namespace warpscope::cli
