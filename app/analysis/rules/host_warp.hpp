#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "analysis/rules/lanes.hpp"

namespace warpscope::rules {

/// The `Warp` of lanes.hpp, as arrays.
struct HostWarp {
  template <typename F>
  static auto each(F f) {
    std::array<decltype(f(0U)), 32> values;
    for (unsigned lane = 0; lane < 32; ++lane) values[lane] = f(lane);
    return values;
  }

  static std::uint32_t ballot(auto f) {
    std::uint32_t mask = 0;
    for (unsigned lane = 0; lane < 32; ++lane) mask |= std::uint32_t{f(lane)} << lane;
    return mask;
  }

  static std::uint32_t max(auto f) { return std::ranges::max(each(f)); }
  static std::uint32_t min(auto f) { return std::ranges::min(each(f)); }

  /// For words, comparing all pairs in vectors is quicker than hashing.
  static std::array<std::uint32_t, 32> match(const std::array<std::uint32_t, 32>& values) {
    std::array<std::uint32_t, 32> same{};
#pragma GCC unroll 1
    for (unsigned other = 0; other < 32; ++other)
      for (unsigned lane = 0; lane < 32; ++lane)
        same[lane] |= 1U << other & -std::uint32_t{values[lane] == values[other]};
    return same;
  }

  template <typename T>
  static std::array<std::uint32_t, 32> match(const std::array<T, 32>& values) {
    std::array<std::uint32_t, 128> lanes_in_slot{};
    const auto slots = each([&](unsigned lane) {
      auto slot = static_cast<std::uint32_t>(values[lane] * 0x9e3779b97f4a7c15ULL >> 57);
      while (lanes_in_slot[slot] != 0 && values[first_lane(lanes_in_slot[slot])] != values[lane])
        slot = (slot + 1) % 128;
      lanes_in_slot[slot] |= 1U << lane;
      return slot;
    });
    return each([&](unsigned lane) { return lanes_in_slot[slots[lane]]; });
  }

  template <typename T>
  static std::array<T, 32> shuffle(const std::array<T, 32>& values, auto source) {
    return each([&](unsigned lane) { return values[source(lane) % 32]; });
  }
};

}  // namespace warpscope::rules
