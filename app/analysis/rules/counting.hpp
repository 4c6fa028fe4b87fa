#pragma once

#include "analysis/rules/lanes.hpp"
#include "analysis/rules/records.hpp"

namespace warpscope::rules {

inline constexpr unsigned log2_sector_bytes = 5;
inline constexpr unsigned bank_row_bytes = 128;

struct Cost {
  std::uint32_t actual;
  std::uint32_t ideal;
};

/// Of the active lanes that share a value, the lowest.
template <typename Warp, typename Matches>
WARPSCOPE_RULE std::uint32_t leaders(Warp warp, std::uint32_t mask, const Matches& same) {
  return mask & warp.ballot([&](unsigned lane) { return (same[lane] & mask & lanes_below(lane)) == 0; });
}

/// Wide shared accesses are served in phases of consecutive lanes: one for each 4 bytes of width. A plain load needs
/// half as many if every lane has the address of its neighbour l ^ 1, or every lane that of l ^ 2.
template <typename Warp, typename Addresses>
WARPSCOPE_RULE unsigned log2_lanes_per_phase(Warp warp, Site site, std::uint32_t mask, const Addresses& address) {
  if (site.log2_counted_bytes <= 2) return 5;
  const unsigned plain = 7 - site.log2_counted_bytes;
  if (site.kind() != AccessKind::load || site.is_matrix) return plain;
  const auto pairs_up = [&](unsigned flip) {
    const auto partner = warp.shuffle(address, [&](unsigned lane) { return lane ^ flip; });
    return (mask & warp.ballot([&](unsigned lane) {
             return has_lane(mask, lane ^ flip) && partner[lane] != address[lane];
           })) == 0;
  };
  return pairs_up(1) || pairs_up(2) ? plain + 1 : plain;
}

/// For each active lane, the pass of its phase that serves it: a bank gives one word a pass, to all lanes that want it.
template <typename Warp, typename Addresses>
WARPSCOPE_RULE auto pass_in_phase(Warp warp, Site site, std::uint32_t mask, const Addresses& address,
                                  unsigned log2_phase) {
  // An aligned wide access covers neighbouring banks, so it can be treated as one wide word in one wide bank.
  const unsigned log2_word = site.log2_counted_bytes < 2 ? 2 : site.log2_counted_bytes;
  const auto key = [&](unsigned lane, std::uint32_t bytes) { return (bytes >> log2_word) * 4 + (lane >> log2_phase); };
  const auto same_word = warp.match(warp.each([&](unsigned lane) { return key(lane, address[lane]); }));
  const auto same_bank =
      warp.match(warp.each([&](unsigned lane) { return key(lane, address[lane] % bank_row_bytes); }));
  const std::uint32_t words = leaders(warp, mask, same_word);
  return warp.each([&](unsigned lane) {
    return has_lane(mask, lane) ? count_lanes(same_bank[lane] & words & lanes_below(first_lane(same_word[lane] & mask)))
                                : 0;
  });
}

constexpr std::uint32_t lanes_in_phase(unsigned phase, unsigned log2_phase) {
  return phase << log2_phase < 32 ? all_lanes >> (32 - (1U << log2_phase)) << (phase << log2_phase) : 0;
}

/// Words less than a row of banks apart cannot conflict. That spares most requests the search for conflicts.
template <typename Warp, typename Addresses>
WARPSCOPE_RULE bool is_within_one_row(Warp warp, std::uint32_t mask, const Addresses& address) {
  const std::uint32_t lowest = warp.min([&](unsigned lane) { return has_lane(mask, lane) ? address[lane] : ~0U; });
  return (mask & warp.ballot([&](unsigned lane) { return address[lane] - (lowest & ~3U) >= bank_row_bytes; })) == 0;
}

/// The wavefronts beyond one for each phase.
template <typename Warp, typename Addresses>
WARPSCOPE_RULE std::uint32_t conflicts(Warp warp, Site site, std::uint32_t mask, const Addresses& address,
                                       unsigned log2_phase) {
  const auto pass = pass_in_phase(warp, site, mask, address, log2_phase);
  std::uint32_t extra = 0;
  for (unsigned phase = 0; lanes_in_phase(phase, log2_phase) != 0; ++phase)
    extra +=
        warp.max([&](unsigned lane) { return has_lane(lanes_in_phase(phase, log2_phase), lane) ? pass[lane] : 0; });
  return extra;
}

template <typename Warp, typename Addresses>
WARPSCOPE_RULE Cost wavefronts(Warp warp, Site site, std::uint32_t mask, const Addresses& address) {
  const unsigned log2_phase = log2_lanes_per_phase(warp, site, mask, address);
  const auto is_used = [&](unsigned phase) { return (mask & lanes_in_phase(phase, log2_phase)) != 0 ? 1U : 0U; };
  const std::uint32_t ideal = log2_phase == 5 ? 1 : is_used(0) + is_used(1) + is_used(2) + is_used(3);
  if (is_within_one_row(warp, mask, address)) return {ideal, ideal};
  return {ideal + conflicts(warp, site, mask, address, log2_phase), ideal};
}

/// The cost of one request: turns for an atomic, wavefronts in shared memory, passes in constant memory, and
/// otherwise sectors. `address` is the PTX instruction's, 32 bits wide for shared memory; `mask` is not empty.
template <Route route, typename Warp, typename Addresses>
WARPSCOPE_RULE Cost request_cost(Warp warp, Site site, std::uint32_t mask, const Addresses& address) {
  if (route == Route::local) return {mask != 0, 1};
  if (site.kind() == AccessKind::atomic) {
    const auto same = warp.match(address);
    return {warp.max([&](unsigned lane) { return has_lane(mask, lane) ? count_lanes(same[lane] & mask) : 0; }), 1};
  }
  const auto start = warp.each([&](unsigned lane) { return address[lane] + static_cast<int>(site.counted_offset); });
  if constexpr (route == Route::shared) {
    return wavefronts(warp, site, mask, start);
  } else {
    const unsigned log2_unit = site.is_constant ? 0 : log2_sector_bytes;
    return {count_lanes(
                leaders(warp, mask, warp.match(warp.each([&](unsigned lane) { return start[lane] >> log2_unit; })))),
            1};
  }
}

/// What one request adds to its counter.
WARPSCOPE_RULE Counter tally(Site site, std::uint32_t mask, Cost cost) {
  return {site.follows_block ? 0U : 1U, site.follows_block ? 0 : 32 - count_lanes(mask), cost.actual - 1,
          cost.ideal - 1};
}

/// The elements of the buffer on show that an access touches. It counts as a write or read of those whose first byte
/// it covers, so that storing the bytes of one element one by one is one write.
struct Elements {
  std::uint64_t first = 0;
  std::uint64_t first_counted = 0;
  std::uint64_t end = 0;
};

constexpr Elements elements_of(std::uint64_t offset, std::uint32_t bytes, unsigned log2_element_bytes) {
  const std::uint64_t round_up = (1U << log2_element_bytes) - 1;
  return {offset >> log2_element_bytes, (offset + round_up) >> log2_element_bytes,
          (offset + bytes + round_up) >> log2_element_bytes};
}

}  // namespace warpscope::rules
