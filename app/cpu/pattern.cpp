#include "cpu/pattern.hpp"

#include "analysis/rules/counting.hpp"
#include "analysis/rules/host_warp.hpp"

namespace warpscope::cpu {
namespace {

using rules::Route;
using rules::Site;

void find_windows(Pattern& pattern) {
  constexpr unsigned words = Spread::window_words;
  Spread& spread = pattern.spread;
  u32 all_picks = 0;
  for (unsigned run = 0; run < spread.windows.size(); ++run) {
    s32 start = spread.highest;
    for (unsigned lane = run * words; lane < (run + 1) * words; ++lane)
      start = std::min(start, pattern.active[lane] != 0 ? spread.deltas[lane] : start);
    spread.windows[run] = start;
    for (unsigned lane = run * words; lane < (run + 1) * words; ++lane)
      all_picks |= spread.picks[lane] = static_cast<u32>((spread.deltas[lane] - start) & pattern.active[lane]) / 4;
  }
  spread.has_windows = all_picks < words;
}

template <typename T>
Pattern* find_or_add(Pattern* table, Site site, u32 kind, u32 mask, const T* addresses) {
  using Signed = std::make_signed_t<T>;
  const T first = addresses[rules::first_lane(mask)];
  const auto active = rules::HostWarp::each([&](unsigned lane) { return -s32{(mask & lane_bits[lane]) != 0}; });
  Lanes<s32> deltas;
  T far = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    const T delta = (addresses[lane] - first) & Signed{active[lane]};
    deltas[lane] = static_cast<s32>(delta);
    far |= (delta + (1U << 30)) >> 31;
  }
  if (far != 0) return nullptr;

  const u32 digest =
      (mask + kind * 0x10001 + deltas[1] * 0x3779b1 + deltas[16] * 0x85ebca6b + deltas[31] * 0xc2b2ae35) * 0x9e3779b1;
  Pattern& pattern = table[digest >> 24];
  u32 difference = (pattern.mask ^ mask) | (pattern.kind ^ kind);
  for (unsigned lane = 0; lane < 32; ++lane) difference |= pattern.spread.deltas[lane] ^ deltas[lane];
  if (difference == 0) return &pattern;

  s32 lowest = 0;
  s32 highest = 0;
  u32 all_bits = 0;
  u32 gaps = ~mask;
  const u32 bytes = site.bytes();
  for (unsigned lane = 0; lane < 32; ++lane) {
    lowest = std::min(lowest, deltas[lane]);
    highest = std::max(highest, deltas[lane]);
    all_bits |= deltas[lane];
    gaps |= deltas[lane] ^ lane * bytes;
  }
  pattern.active = active;
  pattern.mask = mask;
  pattern.kind = kind;
  pattern.costs = {};
  Spread& spread = pattern.spread;
  spread.deltas = deltas;
  spread.lowest = lowest;
  spread.highest = highest;
  spread.is_aligned = all_bits % bytes == 0;
  spread.is_dense = gaps == 0;
  spread.has_windows = false;
  const bool is_scattered = (mask & 3) == 3 && static_cast<u32>(std::abs(deltas[1])) >= 4 * Spread::window_words;
  if (bytes == 4 && !is_scattered) find_windows(pattern);
  return &pattern;
}

/// The lanes are near each other, so the low words of their addresses tell them apart.
template <Route route>
rules::Cost cost_from(const Pattern* pattern, Site site, u32 first) {
  return rules::request_cost<route>(rules::HostWarp(), site, pattern->mask,
                                    rules::HostWarp::each([&](unsigned lane) -> u32 {
                                      return (1U << 31) + first % 32 + pattern->spread.deltas[lane];
                                    }));
}

}  // namespace

void Pattern::learn_cost(Route route, Site site, u32 first) {
  const rules::Cost found = route == Route::shared ? run_fastest<cost_from<Route::shared>>(this, site, first)
                                                   : run_fastest<cost_from<Route::global>>(this, site, first);
  costs[first % 32] = {static_cast<u8>(found.actual), static_cast<u8>(found.ideal)};
}

Pattern* Patterns::search(Site site, u32 kind, u32 mask, const u32* addresses) {
  return run_fastest<find_or_add<u32>>(table_.data(), site, kind, mask, addresses);
}

Pattern* Patterns::search(Site site, u32 kind, u32 mask, const u64* addresses) {
  return run_fastest<find_or_add<u64>>(table_.data(), site, kind, mask, addresses);
}

}  // namespace warpscope::cpu
