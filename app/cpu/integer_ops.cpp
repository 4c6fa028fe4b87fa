#include <algorithm>
#include <limits>

#include "cpu/decoder.hpp"

/// Integer arithmetic.
namespace warpscope::cpu {
namespace {

__extension__ using s128 = __int128;
__extension__ using u128 = unsigned __int128;

template <typename T>
using Wide = std::conditional_t<std::is_signed_v<T>,
                                std::conditional_t<sizeof(T) == 2, s32, std::conditional_t<sizeof(T) == 4, s64, s128>>,
                                std::conditional_t<sizeof(T) == 2, u32, std::conditional_t<sizeof(T) == 4, u64, u128>>>;

// clang-format off
template <typename T> T add(T a, T b) { return a + b; }
template <typename T> T subtract(T a, T b) { return a - b; }
template <typename T> T negate(T a) { return -a; }
template <typename T> T absolute(T a) { return static_cast<std::make_signed_t<T>>(a) < 0 ? -a : a; }
template <typename T> T smaller(T a, T b) { return a < b ? a : b; }
template <typename T> T larger(T a, T b) { return a < b ? b : a; }
template <typename T> T multiply(T a, T b) { return a * b; }
template <typename T> T multiply_add(T a, T b, T c) { return a * b + c; }
template <typename T> Wide<T> multiply_wide(T a, T b) { return Wide<T>{a} * b; }
template <typename T> T multiply_high(T a, T b) { return static_cast<T>(multiply_wide(a, b) >> (8 * sizeof(T))); }
template <typename T> T distance_add(T a, T b, T c) { return c + (a < b ? b - a : a - b); }
// clang-format on

s32 add_saturating(s32 a, s32 b, s32 sign) {
  return static_cast<s32>(
      std::clamp<s64>(a + s64{b} * sign, std::numeric_limits<s32>::min(), std::numeric_limits<s32>::max()));
}

/// The ISA leaves division by zero open; the hardware gives all ones.
template <typename T>
T divide(T a, T b) {
  if constexpr (sizeof(T) == 8) {
    return b == 0 ? ~T{0} : std::is_signed_v<T> && b == ~T{0} ? -a : a / b;
  } else {
    // A double holds any such quotient exactly enough, and unlike integer division it has vector instructions.
    constexpr double shift = std::is_signed_v<T> ? 0 : 0x1p31;
    const double quotient = __builtin_trunc(static_cast<double>(a) / static_cast<double>(b | (b == 0))) - shift;
    const T whole = static_cast<T>(static_cast<u32>(static_cast<s32>(quotient < 0x1p31 ? quotient : -0x1p31)) +
                                   static_cast<u32>(shift));
    return whole | -static_cast<T>(b == 0);
  }
}

template <typename T>
T remainder(T a, T b) {
  return (a - divide(a, b) * b) | -static_cast<T>(b == 0);
}

u32 low_part(u32 a, u32 power_of_two) { return a & (power_of_two - 1); }

/// Most divisors are powers of two, which need no division.
template <typename T>
void take_remainders(Context& context, const Op& op) {
  const u32* const a = context.at<u32>(op.refs[1]);
  const u32* const b = context.at<u32>(op.refs[2]);
  u32 obstacles = 0;
  for (unsigned lane = 0; lane < 32; ++lane)
    obstacles |= (b[lane] & (b[lane] - 1)) | ((b[lane] - 1) | (std::is_signed_v<T> ? a[lane] : 0)) >> 31;
  if (obstacles == 0) return Lanewise<low_part>::run(context, op);
  Lanewise<remainder<T>, T (*)(T, T)>::run(context, op);
}

template <typename T>
void decode_remainder(Decoder& d) {
  if constexpr (sizeof(T) == 4)
    d.append({.run = fastest<take_remainders<T>>(),
              .refs = {d.destination(d.operand(0), d.type()), d.source(d.operand(1), d.type()),
                       d.source(d.operand(2), d.type())}});
  else
    d.emit_rare<remainder<T>>();
}

template <typename T>
u32 multiply24(T a, T b, u32 shift) {
  return static_cast<u32>(s64{static_cast<T>(a << 8) >> 8} * (static_cast<T>(b << 8) >> 8) >> shift);
}

/// `dp4a` and `dp2a`. Bits 0 and 1 of `form` say which operands are signed, bit 2 that a has two parts, bit 3 `.hi`.
u32 dot_product(u32 a, u32 b, u32 c, u32 form) {
  const auto part = [](u32 word, unsigned index, unsigned bits, bool is_signed) {
    const u32 top = word << (32 - bits * (index + 1));
    return is_signed ? static_cast<u32>(static_cast<s32>(top) >> (32 - bits)) : top >> (32 - bits);
  };
  const unsigned count = (form & 4) != 0 ? 2 : 4;
  for (unsigned i = 0; i < count; ++i)
    c += part(a, i, 32 / count, (form & 1) != 0) * part(b, i + (form >> 3) * 2, 8, (form & 2) != 0);
  return c;
}

/// The sum in the low half and its carry, or borrow, above.
template <typename T>
Wide<T> with_carry(T a, T b, u32 carry, u32 subtracts) {
  return subtracts != 0 ? Wide<T>{a} - b - carry : Wide<T>{a} + b + carry;
}
template <typename T>
T carried_sum(T a, T b, u32 carry, u32 subtracts) {
  return static_cast<T>(with_carry(a, b, carry, subtracts));
}
template <typename T>
u32 carry_out(T a, T b, u32 carry, u32 subtracts) {
  return static_cast<u32>(with_carry(a, b, carry, subtracts) >> (8 * sizeof(T))) & 1;
}

bool decode_product(Decoder& d, const Operand& result) {
  const std::vector operands{result, d.operand(1), d.operand(2)};
  const Opcode opcode = d.instruction().opcode;
  if (opcode == Opcode::mul24 || opcode == Opcode::mad24)
    return with_type<s32, u32>({d.type() == Type::s32, d.type() == Type::u32}, [&]<typename T>() {
      d.emit_rare<multiply24<T>>({result, d.operand(1), d.operand(2), Operand::immediate(d.has("hi") ? 16 : 0)});
    });
  if (d.has("lo")) return with_bits(d.type(), [&]<typename T>() { d.emit<multiply<Stored<T>>>(operands); });
  return with_integer(d.type(), [&]<typename T>() {
    if (d.has("hi")) return d.emit<multiply_high<T>>(operands);
    if constexpr (sizeof(T) < 8) return d.emit<multiply_wide<T>>(operands);
    d.refuse();
  });
}

bool decode_sum(Decoder& d, Type type, const Operand& a, const Operand& b) {
  const Opcode opcode = d.instruction().opcode;
  const bool subtracts = opcode == Opcode::sub || opcode == Opcode::subc;
  const bool takes_carry = opcode == Opcode::addc || opcode == Opcode::subc || opcode == Opcode::madc;
  if (d.has("sat")) {
    d.emit_rare<add_saturating>({d.operand(0), a, b, Operand::immediate(subtracts ? -1 : 1)});
    return true;
  }
  return with_bits(type, [&]<typename Narrow>() {
    using T = Stored<Narrow>;
    if (!takes_carry && !d.has("cc"))
      return subtracts ? d.emit<subtract<T>>({d.operand(0), a, b}) : d.emit<add<T>>({d.operand(0), a, b});
    const Operand sum = d.temporary(type);
    const Operand carry = takes_carry ? d.carry() : Operand::immediate(0);
    d.emit_rare<carried_sum<T>>({sum, a, b, carry, Operand::immediate(subtracts)});
    if (d.has("cc")) d.emit_rare<carry_out<T>>({d.carry(), a, b, carry, Operand::immediate(subtracts)});
    d.emit<identity<T>>({d.operand(0), sum});
  });
}

bool decode_multiply_add(Decoder& d) {
  if (d.instruction().opcode == Opcode::mad && d.has("lo") && !d.has("cc"))
    return with_bits(d.type(), [&]<typename T>() { d.emit<multiply_add<Stored<T>>>(); });
  const Type type = size_of(d.type()) << d.has("wide") == 8 ? Type::b64 : Type::b32;
  const Operand product = d.temporary(type);
  return decode_product(d, product) && decode_sum(d, type, product, d.operand(3));
}

}  // namespace

bool decode_integer(Decoder& d) {
  const Type type = d.type();
  if (is_float(type) || d.has("relu")) return false;
  switch (d.instruction().opcode) {
    case Opcode::add:
    case Opcode::addc:
    case Opcode::sub:
    case Opcode::subc: return decode_sum(d, type, d.operand(1), d.operand(2));
    case Opcode::mul:
    case Opcode::mul24: return decode_product(d, d.operand(0));
    case Opcode::mad:
    case Opcode::mad24:
    case Opcode::madc: return decode_multiply_add(d);
    case Opcode::neg: return with_bits(type, [&]<typename T>() { d.emit<negate<Stored<T>>>(); });
    case Opcode::abs: return with_bits(type, [&]<typename T>() { d.emit<absolute<T>>(); });
    case Opcode::min: return with_integer(type, [&]<typename T>() { d.emit<smaller<T>>(); });
    case Opcode::max: return with_integer(type, [&]<typename T>() { d.emit<larger<T>>(); });
    case Opcode::div:
      return with_integer(type, [&]<typename T>() {
        if constexpr (sizeof(T) == 4)
          d.emit<divide<T>>();
        else
          d.emit_rare<divide<T>>();
      });
    case Opcode::rem: return with_integer(type, [&]<typename T>() { decode_remainder<T>(d); });
    case Opcode::sad: return with_integer(type, [&]<typename T>() { d.emit_rare<distance_add<T>>(); });
    case Opcode::dp2a:
    case Opcode::dp4a: {
      if (type == Type::none) return false;
      const bool has_pairs = d.instruction().opcode == Opcode::dp2a;
      const u64 form = is_signed(type) + 2 * is_signed(d.instruction().types.back()) + 4 * has_pairs +
                       8 * (has_pairs && d.has("hi"));
      d.emit_rare<dot_product>(d.operands_with({form}));
      return true;
    }
    default: return false;
  }
}

}  // namespace warpscope::cpu
