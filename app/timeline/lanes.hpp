#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "timeline/trace.hpp"

namespace warpscope::timeline {

/// Deals spans out to lanes so that those of one lane follow each other without overlap.
class LanePacker {
 public:
  /// The first lane that is free by the span's start. Past `max_lanes` lanes, it returns `max_lanes`.
  std::size_t place(const Span& span, std::size_t max_lanes) {
    const auto free = std::ranges::find_if(ends_, [&](std::int64_t end) { return end <= span.start_ns; });
    const auto lane = static_cast<std::size_t>(free - ends_.begin());
    if (lane == max_lanes) return lane;
    if (lane == ends_.size()) ends_.emplace_back();
    ends_[lane] = span.end_ns;
    return lane;
  }

 private:
  std::vector<std::int64_t> ends_;
};

}  // namespace warpscope::timeline
