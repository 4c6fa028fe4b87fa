#pragma once

#include <cstdint>
#include <deque>

#include "timeline/plan.hpp"
#include "timeline/timing.hpp"

namespace warpscope::runtime {

/// What the program has issued, as a Plan. The journal gets all of it, for the timeline; the recent part is kept here,
/// to predict the time between events.
class Forecast {
 public:
  explicit Forecast(timeline::TimingProfile timing) : timing_(std::move(timing)) {}

  const timeline::TimingProfile& timing() const { return timing_; }

  /// These return the number of what they add.
  std::uint32_t add_stream(int device, timeline::StreamKind kind, int priority);
  std::uint64_t add_step(timeline::Step step);
  void set_duration(std::uint64_t step, std::int64_t ns);

  /// Between two steps that record events.
  double elapsed_ms(std::uint64_t start, std::uint64_t end) const;

 private:
  timeline::TimingProfile timing_;
  std::vector<timeline::Stream> streams_;
  std::uint32_t named_streams_ = 0;
  std::deque<timeline::Step> recent_;
  /// The number of the first of `recent_`.
  std::uint64_t first_ = 0;
};

}  // namespace warpscope::runtime
