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

/// The compiler's own conversions of these types are calls. Those below have no branches, so they become vector code.
template <typename Half>
struct HalfFormat {
  static constexpr bool is_brain = std::is_same_v<Half, bf16>;
  static constexpr unsigned fraction_bits = is_brain ? 7 : 10;
  static constexpr u32 infinity = 0x7fff >> fraction_bits << fraction_bits;
  static constexpr double smallest_normal = is_brain ? 0x1p-126 : 0x1p-14;
  /// What a float's exponent field has more, in its place.
  static constexpr u32 excess = is_brain ? 0 : (127U - 15) << 23;
};

/// The low (0) or high (1) half of a register.
template <typename Half>
float half_of(u32 pair, unsigned which) {
  using Format = HalfFormat<Half>;
  const u32 bits = pair >> (16 * which) << 16;
  if constexpr (Format::is_brain) return std::bit_cast<float>(bits);
  const u32 size = bits >> 16 & 0x7fff;
  const u32 normal = (size << 13) + (size >= Format::infinity ? 2 * Format::excess : Format::excess);
  const u32 subnormal = std::bit_cast<u32>(static_cast<float>(static_cast<s32>(size)) * 0x1p-24F);
  return std::bit_cast<float>((size >> Format::fraction_bits == 0 ? subnormal : normal) | (bits & 0x80000000));
}

/// The bits of the nearest Half, with ties to even and the GPU's one NaN.
template <typename Half>
u32 nearest_half(double value) {
  using Format = HalfFormat<Half>;
  const double size = std::min(std::abs(value), 0x1p128);
  // Adding this pushes the bits that a Half has no room for off the end of the double.
  const double power = std::bit_cast<double>(std::bit_cast<u64>(std::max(size, Format::smallest_normal)) >> 52 << 52);
  const double lever = power * static_cast<double>(1ULL << (52 - Format::fraction_bits));
  const auto rounded = static_cast<float>(size + lever - lever);
  const u32 normal = (std::bit_cast<u32>(rounded) - Format::excess) >> (23 - Format::fraction_bits);
  const auto subnormal = static_cast<u32>(static_cast<s32>(std::min(rounded, 1.0F) * 0x1p24F));
  const u32 bits = !Format::is_brain && rounded < 0x1p-14F ? subnormal : std::min(normal, Format::infinity);
  const u32 single = std::bit_cast<u32>(static_cast<float>(value));
  return (single & 0x7fffffff) > 0x7f800000 ? 0x7fff : bits | (single >> 16 & 0x8000);
}

/// a * b + c, nudged off an exact tie if the sum had to round, so that rounding it again is right. T must hold the
/// product exactly.
template <typename T>
T fused_for_halves(T a, T b, T c) {
  const T product = a * b;
  const T sum = product + c;
  const T share = sum - product;
  const T error = (product - (sum - share)) + (c - share);  // NaN unless the sum is finite.
  const auto bits = std::bit_cast<Stored<T>>(sum);
  const Stored<T> toward_zero = bits - ((bits ^ std::bit_cast<Stored<T>>(error)) >> (8 * sizeof(T) - 1));
  return std::abs(error) > 0 ? std::bit_cast<T>(toward_zero | 1) : sum;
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

/// Sums and products of f16 with no modifier, as one op. Says whether it took the instruction.
bool decode_plain_f16(Decoder& d);

}  // namespace warpscope::cpu
