#pragma once

#include <compare>
#include <cstdint>

namespace warpscope::ptx {

// clang-format off
enum class Type : std::uint8_t {
  none, pred,
  b8, b16, b32, b64, u8, u16, u32, u64, s8, s16, s32, s64,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64,
};
// clang-format on

/// A state space. `stack` holds call arguments and saved registers: lowering adds it, and the hardware's counters
/// know nothing of it.
enum class Space : std::uint8_t { generic, global, shared, local, constant, param, stack };

constexpr unsigned size_of(Type type) {
  using enum Type;
  if (type == none || type == pred) return 0;
  if (type == b8 || type == u8 || type == s8) return 1;
  if (type == b16 || type == u16 || type == s16 || type == f16 || type == bf16) return 2;
  if (type == b64 || type == u64 || type == s64 || type == f64) return 8;
  return 4;
}

constexpr bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s64; }
constexpr bool is_float(Type type) { return type >= Type::f16; }

/// `file` is the number of a `.file` directive. Line 0 means unknown.
struct Location {
  std::uint32_t file = 0;
  std::uint32_t line = 0;

  friend auto operator<=>(const Location&, const Location&) = default;
};

}  // namespace warpscope::ptx
