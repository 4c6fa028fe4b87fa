#pragma once

#include "analysis/rules/lanes.hpp"
#include "analysis/rules/records.hpp"

namespace warpscope::rules {

/// A thread's logical time: block barriers passed, plus one, then `__syncwarp`s since the last. Both stop at their
/// largest value, where no more races are reported.
struct Clock {
  static constexpr unsigned warp_bits = 14;
  static constexpr std::uint32_t warp_mask = (1U << warp_bits) - 1;
  static constexpr std::uint32_t start = 1U << warp_bits;

  static constexpr std::uint32_t epoch(std::uint32_t clock) { return clock >> warp_bits; }
  static constexpr bool has_stopped(std::uint32_t clock) { return epoch(clock) == epoch(~0U); }
  static constexpr std::uint32_t after_barrier(std::uint32_t clock) {
    return has_stopped(clock) ? clock : (clock | warp_mask) + 1;
  }
  static constexpr std::uint32_t after_warp_sync(std::uint32_t clock) {
    return clock + ((clock & warp_mask) != warp_mask);
  }
};

/// Who wrote, or read, a piece of shared memory since the last barrier. Zero means nobody ever did.
struct Stamp {
  static constexpr unsigned slot_bits = 11;
  static constexpr std::uint32_t thread_mask = 0x3ff;
  static constexpr std::uint32_t strong = 1U << 10;
  /// Other threads than the one named did so too: of its own warp since the last `__syncwarp`, or of other warps.
  static constexpr std::uint32_t other_lanes = 1U << 11;
  static constexpr std::uint32_t other_warps = 1U << 12;
  static constexpr std::uint32_t value_mask = 0xff << 13;

  /// The thread and the flags above, a digest of the value stored, and the low bits of the Site's slot.
  alignas(8) std::uint32_t who;
  std::uint32_t clock;

  static constexpr std::uint32_t digest(std::uint32_t value) { return (value * 0x9e3779b1U >> 11) & value_mask; }
  constexpr std::uint32_t thread() const { return who & thread_mask; }
  constexpr std::uint32_t slot() const { return who >> (32 - slot_bits); }
};

struct alignas(16) Shadow {
  Stamp write;
  Stamp read;
};

constexpr Stamp make_stamp(Site site, std::uint32_t thread, std::uint32_t clock, std::uint32_t value) {
  return {thread | (site.is_strong ? Stamp::strong : 0) | Stamp::digest(value) |
              static_cast<std::uint32_t>(site.slot) << (32 - Stamp::slot_bits),
          clock};
}

constexpr bool in_other_warps(Stamp earlier, Stamp now) {
  return ((earlier.who & Stamp::other_warps) | (earlier.thread() ^ now.thread()) / 32) != 0;
}

constexpr bool in_other_lanes(Stamp earlier, Stamp now) {
  return earlier.clock == now.clock && (now.clock & Clock::warp_mask) != Clock::warp_mask &&
         ((earlier.who & Stamp::other_lanes) | (earlier.thread() ^ now.thread())) != 0;
}

/// Nothing orders the two accesses, and they are not both atomic or volatile.
constexpr bool may_race(Stamp earlier, Stamp now) {
  return Clock::epoch(earlier.clock) == Clock::epoch(now.clock) && !Clock::has_stopped(now.clock) &&
         (earlier.who & now.who & Stamp::strong) == 0 && (in_other_warps(earlier, now) || in_other_lanes(earlier, now));
}

/// It stands for the thread of `now` and no other. The two then cannot race, and `merged` gives `now`.
constexpr bool is_by_alone(Stamp earlier, Stamp now) {
  return ((earlier.who ^ now.who) & (Stamp::thread_mask | Stamp::other_lanes | Stamp::other_warps)) == 0;
}

/// Plain stores of the same value leave the same memory in either order.
constexpr bool stores_race(Stamp earlier, Stamp now) {
  return may_race(earlier, now) && ((earlier.who ^ now.who) & (Stamp::value_mask | Stamp::strong)) != 0;
}

/// The stamp that stands for both.
constexpr Stamp merged(Stamp earlier, Stamp now) {
  if (Clock::epoch(earlier.clock) != Clock::epoch(now.clock)) return now;
  const std::uint32_t others =
      (in_other_warps(earlier, now) ? Stamp::other_warps : 0) | (in_other_lanes(earlier, now) ? Stamp::other_lanes : 0);
  return {(others != 0 ? now.who & (earlier.who | ~Stamp::strong) : now.who) | others, now.clock};
}

/// Checks one lane's access to one piece of shared memory. `record(stamp, now)` must merge `now` into `stamp` and
/// return what was there; `peek(stamp)` reads one; `report(kind, other)` notes a fault.
/// Recording comes before looking, so that of two accesses at the same moment at least one sees the other.
WARPSCOPE_RULE void check_shared(Site site, Shadow& shadow, Stamp now, bool checks_races, auto record, auto peek,
                                 auto report) {
  if (site.kind() == AccessKind::load) {
    const bool is_watched = checks_races && site.meets_stores;
    if (is_watched) record(shadow.read, now);
    const Stamp write = peek(shadow.write);
    if (write.clock == 0)
      report(FaultKind::uninitialized_read, write);
    else if (is_watched && may_race(write, now))
      report(FaultKind::race, write);
    return;
  }
  const Stamp write = record(shadow.write, now);
  if (site.kind() == AccessKind::atomic && write.clock == 0) report(FaultKind::uninitialized_read, write);
  if (!checks_races) return;
  if (stores_race(write, now)) report(FaultKind::race, write);
  if (!site.meets_loads) return;
  if (const Stamp read = peek(shadow.read); may_race(read, now)) report(FaultKind::race, read);
}

/// What a block remembers of its exited threads: the one that stored latest in the code, since entering its last
/// loop round. `last_store` is that basic block's number plus one, or zero.
constexpr std::uint32_t exit_mark(std::uint32_t last_store, std::uint32_t thread) {
  return (last_store + 1) << 10 | (1023 - thread);
}
constexpr std::uint32_t thread_of_exit(std::uint32_t mark) { return 1023 - (mark & 1023); }

/// A thread that simply returns early counts as having arrived. One that went on to store past the barrier skipped it.
constexpr FaultKind absence_from_barrier(std::uint32_t mark, std::uint32_t barrier_block) {
  return (mark >> 10) > barrier_block + 2 ? FaultKind::skipped_barrier : FaultKind::exited_before_barrier;
}

}  // namespace warpscope::rules
