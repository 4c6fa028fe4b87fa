#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <utility>

#include "timeline/trace.hpp"

namespace warpscope::record {

/// What pageable copies cost is known only beside the speed of pinned ones. Where neither a trace from this machine nor
/// a timing profile gives that, this measures it, once.
class PinnedSpeed {
 public:
  /// Leaves the trace as it is if the GPU cannot be used. Throws Cancelled.
  void add_to(timeline::Trace& trace, const std::stop_token& stop);

 private:
  std::optional<std::pair<std::uint64_t, std::uint64_t>> in_and_out_;
};

}  // namespace warpscope::record
