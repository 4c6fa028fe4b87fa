#include "runtime/host_clock.hpp"

#include <ctime>
#include <utility>

namespace warpscope::runtime {

HostClock& HostClock::own() {
  thread_local HostClock clock;
  return clock;
}

std::int64_t HostClock::now_ns() const {
  timespec now{};
  clock_gettime(is_device_idle_ ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

void HostClock::pause() {
  if (pauses_++ == 0 && is_started_) sum_ns_ += now_ns() - resumed_ns_;
}

void HostClock::resume() {
  if (--pauses_ == 0 && is_started_) resumed_ns_ = now_ns();
}

std::int64_t HostClock::take_ns() {
  is_started_ = true;
  return std::exchange(sum_ns_, 0);
}

}  // namespace warpscope::runtime

void __cudaPauseHostClock(bool is_paused) {
  auto& clock = warpscope::runtime::HostClock::own();
  is_paused ? clock.pause() : clock.resume();
}
