#include <algorithm>
#include <functional>

#include "cpu/decoder.hpp"

/// Logic, shifts and bit fields.
namespace warpscope::cpu {
namespace {

template <typename T>
constexpr u32 width = 8 * sizeof(T);

// clang-format off
template <typename T, typename Operation> T logic(T a, T b) { return Operation()(a, b); }
template <typename T> T is_zero(T a) { return a == 0; }
template <typename T> T shift_left(T a, u32 n) { return n < width<T> ? a << n % width<T> : 0; }
template <typename T> u32 count_ones(T a) { return std::popcount(a); }
template <typename T> u32 leading_zeros(T a) { return std::countl_zero(a); }
constexpr u64 low_bits(u32 count) { return count < 64 ? (1ULL << count) - 1 : ~0ULL; }
// clang-format on

template <typename Operation>
void predicate_logic(Context& context, const Op& op) {
  commit(*context.at<u32>(op.refs[0]), Operation()(*context.at<u32>(op.refs[1]), *context.at<u32>(op.refs[2])),
         context.mask);
}

template <typename T>
T shift_right(T a, u32 n) {
  return n < width<T> || std::is_signed_v<T> ? a >> (n < width<T> ? n : width<T> - 1) : 0;
}

u32 funnel_shift(u32 low, u32 high, u32 n, u32 goes_left, u32 clamps) {
  n = clamps != 0 ? std::min(n, 32U) : n % 32;
  return static_cast<u32>((u64{high} << 32 | low) >> (goes_left != 0 ? 32 - n : n));
}

template <typename T>
T reverse_bits(T a) {
  T reversed = 0;
  for (u32 i = 0; i < width<T>; ++i) reversed |= (a >> i & 1) << (width<T> - 1 - i);
  return reversed;
}

template <typename T>
u32 find_top_bit(T a, u32 gives_shift) {
  const auto magnitude = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
  if (magnitude == 0) return ~0U;
  return gives_shift != 0 ? std::countl_zero(magnitude) : std::bit_width(magnitude) - 1;
}

template <typename T>
T extract_field(T a, u32 position, u32 length) {
  position &= 0xff;
  length &= 0xff;
  if (length == 0) return 0;
  const u64 field = shift_right(a, position) & low_bits(length);
  const bool is_negative = std::is_signed_v<T> && (shift_right(a, position + length - 1) & 1) != 0;
  return static_cast<T>(is_negative ? field | ~low_bits(length) : field);
}

template <typename T>
T insert_field(T field, T into, u32 position, u32 length) {
  const T mask = shift_left(static_cast<T>(low_bits(length & 0xff)), position & 0xff);
  return (into & ~mask) | (shift_left(field, position & 0xff) & mask);
}

u32 bit_mask(u32 position, u32 length, u32 clamps) {
  return shift_left(static_cast<u32>(low_bits(clamps != 0 ? length : length % 32)),
                    clamps != 0 ? position : position % 32);
}

u32 find_nth_bit(u32 mask, u32 base, s32 offset) {
  if (offset == 0) return base < 32 && rules::has_lane(mask, base) ? base : ~0U;
  const s32 step = offset > 0 ? 1 : -1;
  for (u32 at = base; at < 32; at += step) {
    if (rules::has_lane(mask, at)) offset -= step;
    if (offset == 0) return at;
  }
  return ~0U;
}

u32 permute_bytes(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    const auto byte = static_cast<s8>((u64{b} << 32 | a) >> (8 * (selectors & 7)));
    result |= u32{static_cast<u8>((selectors & 8) != 0 ? byte >> 7 : byte)} << (8 * i);
  }
  return result;
}

u32 look_up(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (unsigned row = 0; row < 8; ++row)
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c) & -(table >> row & 1);
  return result;
}

template <typename Operation>
bool decode_logic(Decoder& d, const Operand& second) {
  if (d.type() != Type::pred)
    return with_bits(d.type(),
                     [&]<typename T>() { d.emit<logic<Stored<T>, Operation>>({d.operand(0), d.operand(1), second}); });
  d.append({.run = predicate_logic<Operation>,
            .refs = {d.destination(d.operand(0), Type::pred), d.source(d.operand(1), Type::pred),
                     d.source(second, Type::pred)}});
  return true;
}

}  // namespace

bool decode_bits(Decoder& d) {
  const Type type = d.type();
  switch (d.instruction().opcode) {
    case Opcode::and_: return decode_logic<std::bit_and<>>(d, d.operand(2));
    case Opcode::or_: return decode_logic<std::bit_or<>>(d, d.operand(2));
    case Opcode::xor_: return decode_logic<std::bit_xor<>>(d, d.operand(2));
    case Opcode::not_: return decode_logic<std::bit_xor<>>(d, Operand::immediate(~0ULL));
    case Opcode::mov: return type == Type::pred && decode_logic<std::bit_xor<>>(d, Operand::immediate(0));
    case Opcode::cnot: return with_bits(type, [&]<typename T>() { d.emit_rare<is_zero<T>>(); });
    case Opcode::shl: return with_bits(type, [&]<typename T>() { d.emit<shift_left<Stored<T>>>(); });
    case Opcode::shr: return with_integer(type, [&]<typename T>() { d.emit<shift_right<T>>(); });
    case Opcode::popc: return with_bits(type, [&]<typename T>() { d.emit<count_ones<Stored<T>>>(); });
    case Opcode::clz: return with_bits(type, [&]<typename T>() { d.emit<leading_zeros<Stored<T>>>(); });
    case Opcode::brev: return with_bits(type, [&]<typename T>() { d.emit_rare<reverse_bits<Stored<T>>>(); });
    case Opcode::bfind:
      return with_integer(type,
                          [&]<typename T>() { d.emit_rare<find_top_bit<T>>(d.operands_with({d.has("shiftamt")})); });
    case Opcode::bfe: return with_integer(type, [&]<typename T>() { d.emit_rare<extract_field<T>>(); });
    case Opcode::bfi: return with_bits(type, [&]<typename T>() { d.emit<insert_field<Stored<T>>>(); });
    case Opcode::shf: d.emit<funnel_shift>(d.operands_with({d.has("l"), d.has("clamp")})); return true;
    case Opcode::bmsk: d.emit_rare<bit_mask>(d.operands_with({d.has("clamp")})); return true;
    case Opcode::fns: d.emit_rare<find_nth_bit>(); return true;
    case Opcode::lop3: d.emit<look_up>(); return true;
    case Opcode::prmt:
      if (d.instruction().words.size() > 2) return false;
      d.emit_rare<permute_bytes>();
      return true;
    default: return false;
  }
}

}  // namespace warpscope::cpu
