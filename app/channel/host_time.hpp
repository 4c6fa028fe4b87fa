#pragma once

/// The CPU runtime times a program's own code, for its timeline. Between a call with true and one with false, this
/// thread's time is not the program's. Such pairs may nest.
extern "C" void __cudaPauseHostClock(bool is_paused);

namespace warpscope::channel {

/// While it lives, this thread's time is not the program's. `set_paused` is the function above, or leads to it.
template <void (*set_paused)(bool)>
struct HostClockPause {
  HostClockPause() { set_paused(true); }
  HostClockPause(const HostClockPause&) = delete;
  ~HostClockPause() { set_paused(false); }
};

}  // namespace warpscope::channel
