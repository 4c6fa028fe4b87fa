#pragma once

#include <algorithm>
#include <array>

#include "analysis/rules/counting.hpp"
#include "cpu/op.hpp"

namespace warpscope::cpu {

template <rules::Route route>
using Address = std::conditional_t<route == rules::Route::global, u64, u32>;

/// Where a request's lanes are, relative to its first.
struct alignas(32) Spread {
  static constexpr unsigned window_words = 8;

  /// Zero for a lane that takes no part.
  Lanes<s32> deltas{};
  /// If `has_windows`, each run of eight lanes reads words from 32 bytes in a row: where those start, and which word
  /// each lane picks.
  Lanes<u32> picks{};
  std::array<s32, 4> windows{};
  s32 lowest = 0;
  s32 highest = 0;
  bool has_windows = false;
  bool is_aligned = false;
  /// All 32 lanes take part, and each starts where the one before ends.
  bool is_dense = false;
};

/// The shape of a request. Shapes recur all over a grid, so whatever follows from the shape alone is worked out once.
struct alignas(64) Pattern {
  Spread spread;
  /// All ones for a lane in `mask`.
  Lanes<s32> active{};
  u32 mask = 0;
  u32 kind = 0;
  /// By where the first lane is in its sector; `actual` is 0 until known.
  struct Cost {
    u8 actual;
    u8 ideal;
  };
  std::array<Cost, 32> costs{};

  /// All that a cost depends on, apart from the addresses.
  template <rules::Route route>
  static u32 kind_of(rules::Site site) {
    return 1 + (static_cast<u32>(route) << 1 | site.kind_code << 3 | site.log2_bytes << 5 |
                site.log2_counted_bytes << 8 | (site.counted_offset & 31) << 11 | site.is_constant << 16 |
                site.is_matrix << 17);
  }

  template <typename T>
  bool fits(u32 its_kind, u32 its_mask, const T* addresses) const {
    using Signed = std::make_signed_t<T>;
    if (mask != its_mask || kind != its_kind) return false;
    const T first = addresses[rules::first_lane(mask)];
    T difference = 0;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < 32; ++lane)
      difference |= ((addresses[lane] - first) ^ Signed{spread.deltas[lane]}) & Signed{active[lane]};
    return difference == 0;
  }

  template <rules::Route route>
  rules::Cost cost(rules::Site site, u32 first) {
    if (costs[first % 32].actual == 0) learn_cost(route, site, first);
    return {costs[first % 32].actual, costs[first % 32].ideal};
  }

 private:
  void learn_cost(rules::Route route, rules::Site site, u32 first);
};

/// One thread's patterns. They say nothing of any one launch, so they outlive it.
class Patterns {
 public:
  /// Null where the lanes are too far apart to have one. It stays valid until the next call.
  template <typename T>
  Pattern* of(rules::Site site, u32 kind, u32 mask, const T* addresses) {
    Pattern*& last = last_[site.slot % last_.size()];
    if (last == nullptr || !last->fits(kind, mask, addresses)) last = search(site, kind, mask, addresses);
    return last;
  }

 private:
  Pattern* search(rules::Site site, u32 kind, u32 mask, const u32* addresses);
  Pattern* search(rules::Site site, u32 kind, u32 mask, const u64* addresses);

  std::array<Pattern, 256> table_;
  std::array<Pattern*, 256> last_{};
};

}  // namespace warpscope::cpu
