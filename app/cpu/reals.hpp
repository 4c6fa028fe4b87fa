#pragma once

#include <cmath>
#include <limits>

#include "cpu/decoder.hpp"

/// What the floating-point instructions have in common.
namespace warpscope::cpu {

__extension__ using f16 = _Float16;
using bf16 = __bf16;

/// For f16 and bf16, alone or in pairs.
template <typename F>
bool with_half(Type type, F f) {
  return with_type<f16, bf16>({type == Type::f16 || type == Type::f16x2, type == Type::bf16 || type == Type::bf16x2},
                              f);
}

constexpr bool is_pair(Type type) { return type == Type::f16x2 || type == Type::bf16x2; }

template <typename Half>
float widen(Half value) {
  if constexpr (std::is_same_v<Half, bf16>) return std::bit_cast<float>(u32{std::bit_cast<u16>(value)} << 16);
  return static_cast<float>(value);
}

/// The low (0) or high (1) half of a register.
template <typename Half>
float half_of(u32 pair, unsigned which) {
  return widen(from_stored<Half>(pair >> (16 * which)));
}

/// a * b + c, nudged off an exact tie if the sum in a double had to round, so that rounding it again is right.
inline double fused_for_halves(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double error = std::abs(product) > std::abs(c) ? c - (sum - product) : product - (sum - c);
  if (!std::isfinite(sum) || error == 0 || (std::bit_cast<u64>(sum) & 1) != 0) return sum;
  return std::nextafter(sum, std::copysign(std::numeric_limits<double>::infinity(), error));
}

/// `.sat`: to between 0 and 1, with NaN as 0.
template <typename T>
T saturate(T a) {
  return a > 0 ? (a < 1 ? a : 1) : 0;
}

/// Rounding to a narrow type or to an integer ignores the processor's flush-to-zero mode, so those do it by hand.
inline float flush(float a) { return std::abs(a) < std::numeric_limits<float>::min() ? std::copysign(0.0F, a) : a; }

/// With `.ftz`, an f32 operand flushed into a temporary; otherwise the operand itself.
Operand flushed(Decoder& d, const Operand& operand, Type type);

}  // namespace warpscope::cpu
