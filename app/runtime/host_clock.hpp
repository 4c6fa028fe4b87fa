#pragma once

#include <cstdint>

#include "channel/host_time.hpp"

namespace warpscope::runtime {

/// The time that a thread spends in the program's own code, without ours.
class HostClock {
 public:
  using Pause = channel::HostClockPause<__cudaPauseHostClock>;

  /// The calling thread's.
  static HostClock& own();

  void pause();
  void resume();

  /// The rest is for during a pause. This gives the time since it was last called, and starts the clock.
  std::int64_t take_ns();
  /// Until the next `take_ns`.
  void stop() { is_started_ = false; }
  /// While kernels take the cores, only a thread's own processor time says how long its code takes.
  void set_device_idle(bool is_idle) { is_device_idle_ = is_idle; }

 private:
  std::int64_t now_ns() const;

  bool is_started_ = false;
  bool is_device_idle_ = true;
  int pauses_ = 0;
  std::int64_t resumed_ns_ = 0;
  std::int64_t sum_ns_ = 0;
};

}  // namespace warpscope::runtime
