#pragma once

#include <tuple>
#include <utility>

#include "cpu/op.hpp"
#include "ptx/types.hpp"

/// Turns a function of one lane's values into the handler for a warp. `bool` stands for a predicate.
namespace warpscope::cpu {

/// A type of the same storage as T, for the decoder to fit operands to.
template <typename T>
constexpr ptx::Type ptx_type() {
  using enum ptx::Type;
  if (std::is_same_v<T, bool>) return pred;
  if (std::is_same_v<T, float>) return f32;
  if (std::is_same_v<T, double>) return f64;
  return sizeof(T) == 8 ? b64 : std::is_integral_v<T> && std::is_signed_v<T> ? s32 : b32;
}

template <typename T>
class Source {
 public:
  Source(const Context& context, Ref ref) : lanes_(context.at<Stored<T>>(ref)) {}
  T operator[](unsigned lane) const { return from_stored<T>(lanes_[lane]); }

 private:
  const Stored<T>* lanes_;
};

template <>
class Source<bool> {
 public:
  Source(const Context& context, Ref ref) : bits_(*context.at<u32>(ref)) {}
  bool operator[](unsigned lane) const { return (bits_ & lane_bits[lane]) != 0; }

 private:
  u32 bits_;
};

template <auto Function, typename = decltype(Function)>
struct Lanewise;

template <auto Function, typename Result, typename... Arguments>
struct Lanewise<Function, Result (*)(Arguments...)> {
  static constexpr std::array types{ptx_type<Result>(), ptx_type<Arguments>()...};

  /// Inactive lanes are computed too, which is faster than leaving them out: `Function` must not trap on any value.
  static void run(Context& context, const Op& op) {
    if (std::has_single_bit(context.mask)) return run_in_turn(context, op);
    const u32 mask = context.mask;
    const auto value = function_of_lane(context, op, std::index_sequence_for<Arguments...>());
    if constexpr (std::is_same_v<Result, bool>) {
      u32 bits = 0;
#pragma GCC unroll 4
      for (unsigned lane = 0; lane < 32; ++lane) bits |= lane_bits[lane] & -u32{value(lane)};
      commit(*context.at<u32>(op.refs[0]), bits, mask);
    } else {
      // A source is the destination lane for lane, or does not overlap it.
      auto* const destination = context.at<Stored<Result>>(op.refs[0]);
      if (mask == rules::all_lanes) {
#pragma GCC ivdep
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < 32; ++lane) destination[lane] = to_stored(value(lane));
        return;
      }
#pragma GCC ivdep
#pragma GCC unroll 4
      for (unsigned lane = 0; lane < 32; ++lane) {
        const Stored<Result> keep = (mask & lane_bits[lane]) != 0 ? 0 : ~Stored<Result>{0};
        destination[lane] = (destination[lane] & keep) | (to_stored(value(lane)) & ~keep);
      }
    }
  }

  /// Only the active lanes, one after another.
  static void run_in_turn(Context& context, const Op& op) {
    const auto value = function_of_lane(context, op, std::index_sequence_for<Arguments...>());
    for_each_lane(context.mask, [&](unsigned lane) {
      if constexpr (std::is_same_v<Result, bool>)
        commit(*context.at<u32>(op.refs[0]), -u32{value(lane)}, 1U << lane);
      else
        context.at<Stored<Result>>(op.refs[0])[lane] = to_stored(value(lane));
    });
  }

 private:
  template <std::size_t... I>
  static auto function_of_lane(const Context& context, const Op& op, std::index_sequence<I...> /*places*/) {
    return [sources = std::tuple<Source<Arguments>...>{{context, op.refs[I + 1]}...}](unsigned lane) {
      return Function(std::get<I>(sources)[lane]...);
    };
  }
};

/// Calls `f.operator()<T>()` for the first of `Types` whose flag is set, and says whether there was one.
template <typename... Types, typename F>
bool with_type(const std::array<bool, sizeof...(Types)>& flags, F f) {
  std::size_t i = 0;
  return ((flags[i++] && (f.template operator()<Types>(), true)) || ...);
}

template <typename F>
bool with_bits(ptx::Type type, F f) {
  const unsigned bytes = size_of(type);
  return with_type<u16, u32, u64>({bytes == 2, bytes == 4, bytes == 8}, f);
}

template <typename F>
bool with_integer(ptx::Type type, F f) {
  using ptx::Type;
  if (is_signed(type)) return with_type<s16, s32, s64>({type == Type::s16, type == Type::s32, type == Type::s64}, f);
  return !is_float(type) && with_bits(type, f);
}

/// The type in which a load or store moves each register.
template <typename F>
bool with_transferred(ptx::Type type, F f) {
  const unsigned bytes = size_of(type);
  return with_type<s8, s16, u8, u16, u32, u64>(
      {type == ptx::Type::s8, type == ptx::Type::s16, bytes == 1, bytes == 2, bytes == 4, bytes == 8}, f);
}

template <typename F>
bool with_real(ptx::Type type, F f) {
  return with_type<float, double>({type == ptx::Type::f32, type == ptx::Type::f64}, f);
}

template <typename T>
T identity(T value) {
  return value;
}

template <typename Whole, typename Part>
Whole join(Part low, Part high) {
  return Whole{low} | Whole{high} << (8 * sizeof(Part));
}

}  // namespace warpscope::cpu
