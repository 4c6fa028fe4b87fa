#include "cpu/decoder.hpp"
#include "cpu/state.hpp"

/// Moves, selections, special registers, and the instructions that change no register at all.
namespace warpscope::cpu {
namespace {

using ptx::Special;

/// The engine has no time of its own. Clocks advance with the instructions run, so that a loop that waits on one ends.
constexpr u64 nanoseconds_per_step = 4;
constexpr u64 cycles_per_nanosecond = 2;

template <typename T>
T select(T a, T b, bool take_a) {
  return take_a ? a : b;
}
template <typename T, typename Sign>
T select_by_sign(T a, T b, Sign c) {
  return c >= 0 ? a : b;
}
u64 insert_part(u64 whole, u64 part, u32 position, u64 mask) {
  return (whole & ~(mask << position)) | (part & mask) << position;
}
template <typename Whole>
u32 extract_part(Whole whole, u32 position) {
  return static_cast<u32>(whole >> position);
}

template <typename T>
void fill(Context& context, Ref destination, u64 value) {
  Lanes<T> values;
  values.fill(static_cast<T>(value));
  commit(context.at<T>(destination), values, context.mask);
}

template <typename T>
void read_clock(Context& context, const Op& op) {
  const Warp& warp = *context.warp;
  fill<T>(context, op.refs[0], op.value * (warp.heat.instructions * nanoseconds_per_step + warp.slept_ns));
}

void read_mask(Context& context, const Op& op) { fill<u32>(context, op.refs[0], context.mask); }
void sleep(Context& context, const Op& op) {
  context.warp->slept_ns += context.at<u32>(op.refs[1])[rules::first_lane(context.mask)];
}
void fence(Context& /*context*/, const Op& /*op*/) { std::atomic_thread_fence(std::memory_order_seq_cst); }

Ref place_of(Decoder& d, Special special) {
  const auto in_thread = [](std::size_t offset) { return Ref{static_cast<u32>(offset), Bank::thread_index}; };
  const auto in_block = [](std::size_t offset) { return Ref{static_cast<u32>(offset), Bank::block_index}; };
  switch (special) {
    case Special::tid_x: return in_thread(offsetof(ThreadIndex, x));
    case Special::tid_y: return in_thread(offsetof(ThreadIndex, y));
    case Special::tid_z: return in_thread(offsetof(ThreadIndex, z));
    case Special::laneid: return in_thread(offsetof(ThreadIndex, lane));
    case Special::warpid: return in_thread(offsetof(ThreadIndex, warp));
    case Special::lanemask_eq: return in_thread(offsetof(ThreadIndex, mask_eq));
    case Special::lanemask_le: return in_thread(offsetof(ThreadIndex, mask_le));
    case Special::lanemask_lt: return in_thread(offsetof(ThreadIndex, mask_lt));
    case Special::lanemask_ge: return in_thread(offsetof(ThreadIndex, mask_ge));
    case Special::lanemask_gt: return in_thread(offsetof(ThreadIndex, mask_gt));
    case Special::ctaid_x: return in_block(offsetof(BlockIndex, x));
    case Special::ctaid_y: return in_block(offsetof(BlockIndex, y));
    case Special::ctaid_z: return in_block(offsetof(BlockIndex, z));
    default: return d.constant({.kind = Constant::Kind::special, .value = static_cast<u64>(special)});
  }
}

void decode_special(Decoder& d, Special special) {
  if (special != Special::clock && special != Special::clock64 && special != Special::globaltimer)
    return d.copy(d.operand(0), place_of(d, special), d.type());
  d.append({.run = special == Special::clock ? read_clock<u32> : read_clock<u64>,
            .refs = {d.destination(d.operand(0), d.type())},
            .value = special == Special::globaltimer ? 1 : cycles_per_nanosecond});
}

void decode_pack(Decoder& d) {
  const std::span parts = d.parts(1);
  const u64 bits = 8 * size_of(d.type()) / parts.size();
  if (parts.size() == 2 && bits == 32) return d.emit<join<u64, u32>>({d.operand(0), parts[0], parts[1]});
  if (parts.size() == 2 && bits == 16) return d.emit<join<u32, u16>>({d.operand(0), parts[0], parts[1]});
  const Operand whole = d.temporary(Type::b64);
  for (std::size_t i = 0; i < parts.size(); ++i)
    d.emit_rare<insert_part>({whole, i == 0 ? Operand::immediate(0) : whole, parts[i], Operand::immediate(i * bits),
                              Operand::immediate(~0ULL >> (64 - bits))});
  with_bits(d.type(), [&]<typename T>() { d.emit<identity<Stored<T>>>({d.operand(0), whole}); });
}

bool decode_mov(Decoder& d) {
  if (d.operand(1).kind == Operand::Kind::special) {
    decode_special(d, static_cast<Special>(d.operand(1).id));
    return true;
  }
  const std::span results = d.parts(0);
  if (size_of(d.type()) < std::max<std::size_t>(results.size(), d.parts(1).size()) || results.empty() ||
      d.parts(1).empty())
    return false;
  if (d.parts(1).size() > 1) {
    decode_pack(d);
    return true;
  }
  Operand source = d.parts(1)[0];
  source.value = source.bits_as(d.type());
  return with_bits(d.type(), [&]<typename T>() {
    if (results.size() == 1) return d.copy(results[0], d.source(source, ptx_type<T>()), ptx_type<T>());
    for (std::size_t i = 0; i < results.size(); ++i)
      d.emit<extract_part<Stored<T>>>({results[i], source, Operand::immediate(i * 8 * sizeof(T) / results.size())});
  });
}

}  // namespace

bool decode_move(Decoder& d) {
  switch (d.instruction().opcode) {
    case Opcode::mov: return decode_mov(d);
    case Opcode::selp: {
      std::vector<Operand> operands = d.instruction().operands;
      for (Operand& operand : operands) operand.value = operand.bits_as(d.type());
      return with_bits(d.type(), [&]<typename T>() { d.emit<select<Stored<T>>>(operands); });
    }
    case Opcode::slct:
      return with_bits(d.type(), [&]<typename T>() {
        if (d.instruction().types.back() == Type::f32)
          d.emit_rare<select_by_sign<Stored<T>, float>>(FloatMode::of(d.instruction()));
        else
          d.emit_rare<select_by_sign<Stored<T>, s32>>();
      });
    case Opcode::activemask:
      d.append({.run = read_mask, .refs = {d.destination(d.operand(0), Type::b32)}});
      return true;
    case Opcode::nanosleep: d.append({.run = sleep, .refs = {Ref{}, d.source(d.operand(0), Type::b32)}}); return true;
    case Opcode::membar:
    case Opcode::fence: d.append({.run = fence}); return true;
    case Opcode::prefetch: return true;
    default: return false;
  }
}

}  // namespace warpscope::cpu
