#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analyzer.hpp"

namespace warpscope::lessons {

/// Numbers from a run, by the names that a lesson's text and goal use.
using Facts = std::map<std::string, double>;

/// A number that can be worked out for any Counts: of an instruction, a line or a launch.
struct Measure {
  std::string_view name;
  std::string_view label;
  double (*of)(const Counts&);
  enum class Better : std::uint8_t { lower, higher } better = Better::lower;
};

/// The counts themselves, then ratios such as `passes_per_request`. A ratio of nothing is 0.
const std::vector<Measure>& measures();
const Measure& measure(std::string_view name);

/// Every measure of the whole launch; its shape (`threads`, `blocks`, `warps`, `grid.x` and the like); `occupancy`,
/// `registers`, `blocks_per_sm`, `waves`; `errors`, and the findings of each kind (`out_of_bounds`, `race`); `on_gpu`.
Facts facts_of(const Analysis& analysis);

}  // namespace warpscope::lessons
