#pragma once

#include <bitset>
#include <initializer_list>
#include <stop_token>
#include <vector>

#include "timeline/schedule.hpp"
#include "timeline/timing.hpp"

namespace warpscope::timeline {

class Reasons {
 public:
  Reasons(std::initializer_list<Reason> reasons = {}) {
    for (const Reason reason : reasons) bits_.set(static_cast<std::size_t>(reason));
  }
  bool has(Reason reason) const { return bits_[static_cast<std::size_t>(reason)]; }

 private:
  std::bitset<static_cast<std::size_t>(Reason::nothing) + 1> bits_;
};

/// What a fixed program would be like. A replay uses only the parts that belong to the causes that it removes.
struct Remedies {
  /// same-stream, by operation: it starts a piece of work that need not follow the one before.
  std::vector<bool> starts_piece;
  /// pageable-memory: the speed of pinned copies. Without points, a copy keeps its duration.
  CopyCurve pinned_in, pinned_out;
  /// event-wait: waits of a kernel for an upload, and of a download for a kernel, stay.
  bool keep_data_flow = false;
  /// copy-engine: copies still take turns, but those in opposite directions do not slow each other.
  bool keep_copy_queues = false;
  /// What a plain asynchronous call costs, and the gap between the nodes of a graph.
  double issue_call_ns = 4000;
  double graph_gap_ns = 500;
};

/// Plays a schedule on a model of host threads, stream queues, copy engines and SM room, with some causes of waiting
/// removed. Returns the time from the first kernel or copy to the last. Where `timed` is given, a copy of `trace`
/// or `trace` itself, its operations and calls get their new times.
std::int64_t replay(const Trace& trace, const Schedule& schedule, Reasons removed = {}, const Remedies& remedies = {},
                    Trace* timed = nullptr, const std::stop_token& stop = {});

}  // namespace warpscope::timeline
