#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "support/analyze.hpp"

namespace warpscope::testing {

/// A launch with what Nsight Compute counted for it on an H100.
struct RecordedLaunch {
  /// The whole record, for failure messages.
  std::string text;
  std::string file;
  Case launch;
  std::vector<std::pair<std::string, std::uint64_t>> totals;
  std::uint64_t registers = 0;
  double occupancy_percent = 0;
};

/// `name` is a JSON file in tests/data.
std::vector<RecordedLaunch> recorded_launches(const std::string& name);

/// The recorded totals that differ from ours, as "shared_wavefronts: 8, not 4".
std::vector<std::string> differences(const RecordedLaunch& recorded, const Counts& totals);

}  // namespace warpscope::testing
