#include <algorithm>

#include "cpu/reals.hpp"

/// `cvt`, in up to three steps: widen a narrow source exactly, round to a whole number if asked, convert.
namespace warpscope::cpu {
namespace {

// clang-format off
template <typename To, typename From> To cast(From a) { return static_cast<To>(a); }  // NOLINT(bugprone-signed-char-misuse)
template <typename T> T nearest(T a) { return std::nearbyint(a); }
template <typename T> T toward_zero(T a) { return std::trunc(a); }
template <typename T> T downward(T a) { return std::floor(a); }
template <typename T> T upward(T a) { return std::ceil(a); }
// A NaN keeps its sign and payload when it comes from a double, or goes from bf16 to f32.
u32 narrow_double(double a) { return std::bit_cast<u32>(static_cast<float>(a)); }
u32 flush_bits(float a) { return std::bit_cast<u32>(flush(a)); }
u32 widen_brain(u32 a) { return a << 16; }
// clang-format on

template <typename From>
u64 clamp_integer(From a, s64 lowest, u64 highest) {
  return std::cmp_less(a, lowest) ? lowest : std::cmp_greater(a, highest) ? highest : a;
}

/// Out of range saturates. NaN gives zero, except from a double or to 64 bits, where it gives the sign bit alone.
template <typename To, typename From>
To to_integer(From a) {
  using Limits = std::numeric_limits<To>;
  constexpr To for_nan = sizeof(From) == 8 || sizeof(To) == 8 ? static_cast<To>(1ULL << (8 * sizeof(To) - 1)) : 0;
  constexpr From beyond = 2 * static_cast<From>((Limits::max() >> 1) + 1);
  const To within = static_cast<To>(a > static_cast<From>(Limits::min()) && a < beyond ? a : 0);
  return std::isnan(a)                           ? for_nan
         : a >= beyond                           ? Limits::max()
         : a <= static_cast<From>(Limits::min()) ? Limits::min()
                                                 : within;
}

enum HalfFlags : u32 { rectifies = 1, stays_finite = 2 };

template <typename Half, typename From>
u32 to_half(From a, u32 flags) {
  if ((flags & rectifies) != 0 && a <= 0) return 0;
  const Half rounded = static_cast<Half>(a);
  if (std::is_same_v<From, double> && std::isnan(a)) return std::bit_cast<u16>(rounded);
  return to_stored(rounded) - ((flags & stays_finite) != 0 && std::isinf(half_of<Half>(to_stored(rounded), 0)));
}

template <typename Half>
u32 narrow(float a) {
  return nearest_half<Half>(a);
}
template <typename Half>
float widen(u32 a) {
  return half_of<Half>(a, 0);
}

u32 to_tf32(float a, u32 mode) {
  constexpr u32 dropped = 0x1fff;
  const u32 bits = std::bit_cast<u32>(a);
  if (std::isnan(a)) return (mode == 1 ? bits : 0x7fffffff) & ~dropped;
  const u32 increment = mode == 0 ? 0 : mode == 1 ? 0x1000 : 0xfff + (bits >> 13 & 1);
  return (bits + increment) & ~dropped;
}

template <typename F>
bool with_any_integer(Type type, F f) {
  return with_type<s8, u8>({type == Type::s8, type == Type::u8}, f) || with_integer(type, f);
}

struct Value {
  Operand operand;
  Type type;
};

/// The same number as s32, u32, s64, u64, f32 or f64.
Value promoted(Decoder& d, const Operand& operand, Type type) {
  if (size_of(type) >= 4) return {flushed(d, operand, type), type};
  Value wide{d.temporary(Type::b32), is_float(type) ? Type::f32 : Type::s32};
  with_half(type, [&]<typename Half>() { d.emit<widen<Half>>({wide.operand, operand}); });
  with_any_integer(type, [&]<typename T>() {
    if constexpr (sizeof(T) < 4) d.emit<cast<s32, T>>({wide.operand, operand});
  });
  return wide;
}

template <typename F>
bool with_promoted_integer(Type type, F f) {
  return with_type<s32, u32, s64, u64>({type == Type::s32, type == Type::u32, type == Type::s64, type == Type::u64}, f);
}

Value rounded_to_whole(Decoder& d, const Value& value) {
  if (!d.has("rni") && !d.has("rzi") && !d.has("rmi") && !d.has("rpi")) return value;
  Value whole{d.temporary(value.type), value.type};
  const std::vector operands{whole.operand, value.operand};
  with_real(value.type, [&]<typename T>() {
    if (d.has("rni")) d.emit<nearest<T>>(operands);
    if (d.has("rzi")) d.emit<toward_zero<T>>(operands);
    if (d.has("rmi")) d.emit<downward<T>>(operands);
    if (d.has("rpi")) d.emit<upward<T>>(operands);
  });
  return whole;
}

bool convert_to_integer(Decoder& d, Value value) {
  return with_any_integer(d.type(), [&]<typename To>() {
    if (with_real(value.type, [&]<typename From>() { d.emit<to_integer<To, From>>({d.operand(0), value.operand}); }))
      return;
    if (d.has("sat")) {
      const Value clamped{d.temporary(Type::b64), Type::s64};
      with_promoted_integer(value.type, [&]<typename From>() {
        d.emit_rare<clamp_integer<From>>({clamped.operand, value.operand,
                                          Operand::immediate(s64{std::numeric_limits<To>::min()}),
                                          Operand::immediate(std::numeric_limits<To>::max())});
      });
      value = clamped;
    }
    const std::vector operands{d.operand(0), value.operand};
    if constexpr (sizeof(To) < 8)
      d.emit<cast<To, u32>>(operands);
    else if (!with_promoted_integer(value.type, [&]<typename From>() { d.emit<cast<s64, From>>(operands); }))
      d.refuse();
  });
}

bool convert_to_real(Decoder& d, Type type, const Operand& result, Value value) {
  const FloatMode mode{FloatMode::of(d.instruction()).rounding};
  if (d.has("sat")) {
    const Operand clamped = d.temporary(value.type);
    if (!with_real(value.type, [&]<typename T>() { d.emit<saturate<T>>({clamped, value.operand}); })) return false;
    value.operand = clamped;
  }
  const auto with_source = [&](auto f) {
    if (!with_real(value.type, f) && !with_promoted_integer(value.type, f)) d.refuse();
  };
  const Operand flags = Operand::immediate((d.has("relu") ? rectifies : 0U) | (d.has("satfinite") ? stays_finite : 0U));
  const bool known =
      with_real(type,
                [&]<typename To>() {
                  if (type == Type::f32 && value.type == Type::f64)
                    return d.emit<narrow_double>({result, value.operand}, mode);
                  with_source([&]<typename From>() { d.emit<cast<To, From>>({result, value.operand}, mode); });
                }) ||
      with_half(type, [&]<typename Half>() {
        if (value.type == Type::f32 && mode.rounding == 0 && flags.value == 0)
          return d.emit<narrow<Half>>({result, value.operand});
        with_source([&]<typename From>() { d.emit_rare<to_half<Half, From>>({result, value.operand, flags}, mode); });
      });
  if (type == Type::f32 && d.has("ftz")) d.emit<flush_bits>({result, result});
  return known;
}

}  // namespace

bool decode_conversion(Decoder& d) {
  const ptx::Instruction& instruction = d.instruction();
  if (instruction.opcode != Opcode::cvt || instruction.types.size() != 2 || d.has("pack") ||
      is_pair(instruction.types[1]))
    return false;
  const Type to = d.type();
  const auto source = [&](std::size_t i) {
    return rounded_to_whole(d, promoted(d, d.operand(i), instruction.types[1]));
  };
  if (instruction.spelling() == "cvt.f32.bf16") {
    d.emit<widen_brain>();
    return true;
  }
  if (to == Type::tf32) {
    if (d.has("relu") || d.has("satfinite")) return false;
    d.emit<to_tf32>(d.operands_with({d.has("rz") ? 0U : d.has("rna") ? 1U : 2U}));
    return true;
  }
  if (!is_pair(to))
    return is_float(to) ? convert_to_real(d, to, d.operand(0), source(1)) : convert_to_integer(d, source(1));
  const std::vector halves{d.operand(0), d.temporary(Type::b32), d.temporary(Type::b32)};
  if (!convert_to_real(d, to, halves[1], source(1)) || !convert_to_real(d, to, halves[2], source(2))) return false;
  d.emit<join<u32, u16>>({halves[0], halves[2], halves[1]});
  return true;
}

}  // namespace warpscope::cpu
