#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "timeline/costs.hpp"

namespace warpscope::timeline {

struct Cause {
  Reason kind = Reason::nothing;
  /// How much sooner a replay ends without it.
  std::int64_t cost_ns = 0;
  /// Where two causes hide each other, the other one: the cost is then what removing both saves.
  Reason partner = Reason::nothing;
  /// same-stream with only one piece of work, which must first be cut into chunks.
  bool needs_chunks = false;
  /// By operation: it waited for this reason, or is a pageable copy.
  std::vector<bool> involved;
  /// What happened, with any assumption; then what to do.
  std::string finding;
  std::string fix;

  std::string message() const { return finding + " " + fix; }
};

struct Explanation {
  std::uint64_t operations = 0;
  Span span;
  /// The costliest first. Those that cost under 3% of the total are left out.
  std::vector<Cause> causes;
  /// The chain of operations, each of which held up the next, that ends with the last. Where the host was the
  /// delay, the chain goes on from what the host last waited for.
  std::vector<std::uint32_t> critical_path;
  /// One sentence on the whole trace.
  std::string summary;
  /// The trace's own notes, and what could not be judged for lack of facts.
  std::vector<std::string> notes;
  /// Shares of the total time, over the devices that did work.
  double overlap_percent = 0;
  double idle_percent = 0;

  Costs costs;
  Remedies remedies;

  std::int64_t total_ns() const { return span.duration_ns(); }
  const Edge& wait_of(std::uint32_t operation) const { return costs.schedule.waits[operation]; }
};

/// Finds what each operation waited for, and what removing each kind of wait would save. Throws Cancelled.
Explanation explain(const Trace& trace, const std::stop_token& stop = {});

/// The predicted timeline without one of the explanation's causes.
Trace what_if(const Trace& trace, const Explanation& explanation, const Cause& cause, const std::stop_token& stop = {});

}  // namespace warpscope::timeline
