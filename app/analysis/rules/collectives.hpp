#pragma once

#include "analysis/rules/lanes.hpp"

namespace warpscope::rules {

// clang-format off
/// Instructions through which the lanes of a warp exchange values.
enum class Collective : std::uint8_t {
  sync,
  shuffle_up, shuffle_down, shuffle_butterfly, shuffle_index,
  vote_all, vote_any, vote_uniform, ballot,
  match_any, match_all,
  sum, min_signed, min_unsigned, max_signed, max_unsigned, bit_and, bit_or, bit_xor,
};
// clang-format on

struct Exchanged {
  std::uint32_t value = 0;
  std::uint32_t predicate = 0;
};

/// The lane that `shfl` reads from, or -1 where that is outside the lane's segment.
constexpr int shuffle_source(Collective kind, int lane, std::uint32_t operand, std::uint32_t clamp) {
  const int step = static_cast<int>(operand & 31);
  const int segment = static_cast<int>(clamp >> 8 & 31);
  const int bound = (lane & segment) | (static_cast<int>(clamp & 31) & ~segment);
  if (kind == Collective::shuffle_up) return lane - step >= bound ? lane - step : -1;
  const int source = kind == Collective::shuffle_down        ? lane + step
                     : kind == Collective::shuffle_butterfly ? lane ^ step
                                                             : (lane & segment) | (step & ~segment);
  return source <= bound ? source : -1;
}

constexpr std::uint32_t reduce(Collective kind, std::uint32_t a, std::uint32_t b) {
  const bool is_less = kind == Collective::min_signed || kind == Collective::max_signed
                           ? static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b)
                           : a < b;
  switch (kind) {
    case Collective::sum: return a + b;
    case Collective::bit_and: return a & b;
    case Collective::bit_or: return a | b;
    case Collective::bit_xor: return a ^ b;
    default: return is_less == (kind == Collective::min_signed || kind == Collective::min_unsigned) ? a : b;
  }
}

/// Each lane's result. `present` are the lanes that take part; `members` is each lane's mask operand; `operand` and
/// `clamp` are a shuffle's b and c. What the ISA leaves undefined, a shuffle from an absent lane, gives zero.
template <typename Warp, typename Values, typename Words>
WARPSCOPE_RULE auto exchange(Warp warp, Collective kind, std::uint32_t present, const Words& members,
                             const Values& value, const Words& operand, const Words& clamp) {
  using enum Collective;
  const auto peers = warp.each([&](unsigned lane) { return members[lane] & present; });
  const auto word =
      warp.each([&](unsigned lane) { return static_cast<std::uint32_t>(value[lane]) & -(present >> lane & 1); });

  if (kind <= shuffle_index) {
    const auto source = warp.each(
        [&](unsigned lane) { return shuffle_source(kind, static_cast<int>(lane), operand[lane], clamp[lane]); });
    const auto read = warp.shuffle(word, [&](unsigned lane) { return source[lane] < 0 ? lane : source[lane]; });
    return warp.each([&](unsigned lane) { return Exchanged{read[lane], source[lane] >= 0}; });
  }
  if (kind <= ballot) {
    const std::uint32_t votes = warp.ballot([&](unsigned lane) { return word[lane] != 0; });
    return warp.each([&](unsigned lane) {
      const std::uint32_t yes = votes & peers[lane];
      return Exchanged{yes, kind == vote_any ? yes != 0 : yes == peers[lane] || (kind == vote_uniform && yes == 0)};
    });
  }
  if (kind <= match_all) {
    const auto same = warp.match(value);
    return warp.each([&](unsigned lane) {
      const std::uint32_t equal = same[lane] & peers[lane];
      return Exchanged{kind == match_any || equal == peers[lane] ? equal : 0, equal == peers[lane]};
    });
  }
  auto total = word;
  for (unsigned flip = 1; flip < 32; ++flip) {
    const auto other = warp.shuffle(word, [&](unsigned lane) { return lane ^ flip; });
    total = warp.each([&](unsigned lane) {
      return has_lane(peers[lane], lane ^ flip) ? reduce(kind, total[lane], other[lane]) : total[lane];
    });
  }
  return warp.each([&](unsigned lane) { return Exchanged{total[lane], 0}; });
}

/// The lanes that may go on, of those in `waiting` that want the same kind of exchange as the lowest lane that can:
/// every lane that they name is waiting with them or has exited.
template <typename Warp, typename Words>
WARPSCOPE_RULE std::uint32_t ready_to_exchange(Warp warp, std::uint32_t waiting, std::uint32_t alive,
                                               const Words& members, const Words& kinds) {
  const auto same_kind = warp.match(kinds);
  const std::uint32_t ready =
      waiting & warp.ballot([&](unsigned lane) { return (members[lane] & alive & ~(waiting & same_kind[lane])) == 0; });
  return ready & warp.ballot([&](unsigned lane) { return ready != 0 && has_lane(same_kind[lane], first_lane(ready)); });
}

}  // namespace warpscope::rules
