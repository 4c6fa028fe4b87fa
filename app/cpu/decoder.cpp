#include "cpu/decoder.hpp"

#include <xmmintrin.h>

#include <cstdlib>

#include "ptx/builder.hpp"

namespace warpscope::cpu {
namespace {

/// More than this would crowd the registers out of the processor's caches.
constexpr u32 max_hoisted_constant_bytes = 32 << 10;
constexpr u32 max_hoisted_thread_bytes = 4 << 10;

void run_in_mode(Context& context, const Op& op) {
  const unsigned before = _mm_getcsr();
  _mm_setcsr(before | static_cast<unsigned>(op.value));
  op.inner(context, op);
  _mm_setcsr(before);
}

void invert(Context& context, const Op& op) {
  commit(*context.at<u32>(op.refs[0]), ~*context.at<u32>(op.refs[1]), context.mask);
}

u32 cut(u64 value) { return static_cast<u32>(value); }
template <typename T>
s64 extend(T value) {
  return value;
}
u64 from_predicate(bool value) { return value; }

}  // namespace

const bool has_avx2 =
    (__builtin_cpu_init(), __builtin_cpu_supports("x86-64-v3")) && std::getenv("WARPSCOPE_NO_AVX2") == nullptr;

FloatMode FloatMode::of(const ptx::Instruction& instruction) {
  const unsigned rounding = instruction.has("rz")   ? _MM_ROUND_TOWARD_ZERO
                            : instruction.has("rm") ? _MM_ROUND_DOWN
                            : instruction.has("rp") ? _MM_ROUND_UP
                                                    : _MM_ROUND_NEAREST;
  return {rounding, instruction.has("ftz")};
}

DecodedKernel::DecodedKernel(const Program& source)
    : program(source), plan(program), thread_bytes(sizeof(ThreadIndex)) {
  Decoder(*this).decode_blocks();
}

Decoder::Decoder(DecodedKernel& kernel)
    : kernel_(kernel),
      code_(kernel.program.kernel),
      types_(code_.registers),
      homes_(share_registers(code_).home),
      definitions_(types_.size()),
      carry_(temporary(Type::u32)) {
  temporaries_.clear();
  for (const ptx::Instruction& instruction : code_.code)
    for (const Operand& result : results_of(instruction))
      if (result.kind == Operand::Kind::reg) ++definitions_[result.id];
}

const Operand& Decoder::operand(std::size_t i) const {
  if (i >= instruction_->operands.size()) refuse();
  return instruction_->operands[i];
}

std::span<const Operand> Decoder::parts(std::size_t i) const {
  const Operand& whole = operand(i);
  return whole.kind == Operand::Kind::vector ? std::span(whole.parts) : std::span(&whole, 1);
}

void Decoder::refuse() const { ptx::refuse(*instruction_); }

Operand Decoder::temporary(Type type) {
  std::vector<Operand>& pool = temporaries_[type];
  const std::size_t number = temporaries_used_[type]++;
  if (number == pool.size()) {
    pool.push_back(Operand::reg(static_cast<u32>(types_.size())));
    homes_.push_back(pool.back().id);
    types_.push_back(type);
  }
  return pool[number];
}

Type Decoder::register_type(const Operand& operand) const {
  return operand.kind == Operand::Kind::reg ? types_[operand.id] : Type::none;
}

u32 Decoder::allocate(Type type) {
  if (type == Type::pred) {
    // Predicates are packed, 32 to the room of one register.
    if (next_predicate_ % sizeof(Lanes<u32>) == 0) next_predicate_ = allocate(Type::b32);
    return std::exchange(next_predicate_, next_predicate_ + sizeof(u32));
  }
  return std::exchange(kernel_.register_bytes,
                       kernel_.register_bytes + (size_of(type) == 8 ? sizeof(Lanes<u64>) : sizeof(Lanes<u32>)));
}

bool Decoder::is_set_once(const Operand& result) const {
  return result.kind == Operand::Kind::reg && !instruction_->guard && definitions_[result.id] == 1;
}

bool Decoder::hoist() {
  using enum Opcode;
  const ptx::Instruction& instruction = *instruction_;
  const std::span results = results_of(instruction);
  for (const Opcode opcode : {ld, atom, ldmatrix, mma, activemask, addc, subc, madc})
    if (instruction.opcode == opcode) return false;
  const bool is_plain_move = instruction.opcode == mov && results.size() == 1 && parts(1).size() == 1;
  if (results.size() != 1 || !is_set_once(results[0]) || has("cc") || is_plain_move) return false;

  Bank bank = Bank::constants;
  for (const u32 id : registers_read_by(instruction)) {
    const auto source = fixed_.find(id);
    if (source == fixed_.end() || source->second.bank == Bank::block_index) return false;
    if (source->second.bank == Bank::thread_index) bank = Bank::thread_index;
  }
  u32& used = bank == Bank::constants ? kernel_.constant_bytes : kernel_.thread_bytes;
  if (used > (bank == Bank::constants ? max_hoisted_constant_bytes : max_hoisted_thread_bytes)) return false;
  fixed_[results[0].id] = {used, bank};
  used += size_of(register_type(results[0])) == 8 ? sizeof(Lanes<u64>) : sizeof(Lanes<u32>);
  return true;
}

void Decoder::copy(const Operand& result, Ref source, Type type) {
  const bool is_wide = size_of(type) == 8;
  const Type held = register_type(result);
  if (source.bank != Bank::registers && is_set_once(result) && held != Type::pred && (size_of(held) == 8) == is_wide)
    fixed_[result.id] = source;
  else
    append({.run = is_wide ? fastest<Lanewise<identity<u64>>::run>() : fastest<Lanewise<identity<u32>>::run>(),
            .refs = {destination(result, type), source}});
}

Ref Decoder::place(const Operand& reg) {
  if (const auto known = fixed_.find(reg.id); known != fixed_.end()) return known->second;
  const auto [entry, is_new] = offsets_.try_emplace(homes_[reg.id]);
  if (is_new) entry->second = allocate(types_[reg.id]);
  return {entry->second};
}

Ref Decoder::constant(Constant value) {
  const auto [entry, is_new] = constants_.emplace(value, kernel_.constant_bytes);
  if (is_new) {
    kernel_.constants.emplace_back(*entry);
    kernel_.constant_bytes += value.is_wide ? sizeof(Lanes<u64>) : sizeof(Lanes<u32>);
  }
  return {entry->second, Bank::constants};
}

Ref Decoder::source(const Operand& operand, Type type) {
  const bool is_wide = size_of(type) == 8;
  if (operand.kind == Operand::Kind::immediate) {
    const u64 bits = type == Type::pred ? -u64{operand.value != 0} : operand.bits_as(type);
    return constant({.is_wide = is_wide, .value = is_wide ? bits : cut(bits)});
  }
  const Type held = register_type(operand);
  if (held == Type::none || (held == Type::pred) != (type == Type::pred)) refuse();
  if (!operand.negated && (size_of(held) == 8) == is_wide) return place(operand);
  const Handler adapt = operand.negated ? invert
                        : is_wide       ? fastest<Lanewise<extend<u32>>::run>()
                                        : fastest<Lanewise<cut>::run>();
  const Ref adapted = place(temporary(type));
  kernel_.ops.push_back({.run = adapt, .refs = {adapted, place(operand)}});
  return adapted;
}

Ref Decoder::destination(const Operand& operand, Type type) {
  if (operand.kind == Operand::Kind::sink) return place(temporary(type));
  const Type held = register_type(operand);
  if (held == Type::none || (held == Type::pred) != (type == Type::pred) || (size_of(type) == 8 && size_of(held) < 8))
    refuse();
  if (size_of(held) < 8 || size_of(type) == 8) return place(operand);
  const Ref narrow = place(temporary(Type::b32));
  const Handler widen = is_signed(type) ? fastest<Lanewise<extend<s32>>::run>() : fastest<Lanewise<extend<u32>>::run>();
  extensions_.push_back({.run = widen, .refs = {place(operand), narrow}});
  return narrow;
}

void Decoder::append(Op op) {
  kernel_.ops.push_back(std::move(op));
  kernel_.ops.insert(kernel_.ops.end(), extensions_.begin(), extensions_.end());
  extensions_.clear();
}

std::vector<Operand> Decoder::operands_with(std::initializer_list<u64> modifiers) const {
  std::vector<Operand> operands = instruction_->operands;
  for (const u64 modifier : modifiers) operands.push_back(Operand::immediate(modifier));
  return operands;
}

void Decoder::emit(Handler handler, std::span<const Type> types, const std::vector<Operand>& operands, FloatMode mode) {
  constexpr unsigned denormals_are_zero = 0x40;
  if (operands.size() != types.size()) refuse();
  Op op{.run = handler, .value = mode.rounding | (mode.flushes ? _MM_FLUSH_ZERO_ON | denormals_are_zero : 0)};
  for (std::size_t i = 1; i < types.size(); ++i) op.refs[i] = source(operands[i], types[i]);
  op.refs[0] = destination(operands[0], types[0]);
  if (op.value != 0) op.inner = std::exchange(op.run, run_in_mode);
  append(std::move(op));
}

void Decoder::decode(u32 index) {
  const std::size_t first = kernel_.ops.size();
  const bool is_hoisted = hoist();
  const auto families = {decode_memory, decode_move, decode_comparison, decode_conversion,
                         decode_matrix, decode_bits, decode_integer,    decode_real};
  if (std::ranges::none_of(families, [&](auto family) { return family(*this); })) refuse();
  if (is_hoisted) {
    const auto ops = kernel_.ops.begin() + static_cast<std::ptrdiff_t>(first);
    std::move(ops, kernel_.ops.end(), std::back_inserter(kernel_.prologue));
    kernel_.ops.erase(ops, kernel_.ops.end());
  }
  if (const std::optional<Operand>& guard = code_.code[index].guard; guard && kernel_.ops.size() > first) {
    Op& op = kernel_.ops[first];
    op.guarded_ops = static_cast<u32>(kernel_.ops.size() - first);
    op.guard = place(*guard);
    op.flip = guard->negated ? rules::all_lanes : 0;
  }
}

void Decoder::decode_end(DecodedBlock& block) {
  using End = DecodedBlock::End;
  const ptx::Instruction& last = *instruction_;
  if (last.opcode == Opcode::bra) {
    block.end = last.guard ? End::branch : End::jump;
    block.target = kernel_.plan.block_of[last.operands[0].id];
    block.counts_divergence = is_conditional_branch(last);
    if (last.guard) block.condition = place(*last.guard);
    if (last.guard && last.guard->negated) block.flip = rules::all_lanes;
    if (last.operands.size() > 1) block.extra = source(last.operands[1], Type::pred);
  } else if (ends_thread(last)) {
    block.end = last.opcode == Opcode::exit ? End::exit : End::fail;
    if (last.opcode == Opcode::fail_assert) block.extra = source(operand(0), Type::b64);
  } else if (is_block_barrier(last)) {
    using Vote = DecodedBarrier::Vote;
    const ptx::Barrier written = barrier_of(last);
    DecodedBarrier barrier{.id = source(written.id, Type::u32), .waits = written.waits};
    if (written.threads) barrier.threads = source(*written.threads, Type::u32);
    if (written.result) {
      barrier.kind = has("popc") ? Vote::count : has("and") ? Vote::all : Vote::any;
      barrier.vote = source(*written.vote, Type::pred);
      barrier.result = destination(*written.result, has("popc") ? Type::u32 : Type::pred);
    }
    block.end = End::barrier;
    block.detail = static_cast<u32>(kernel_.barriers.size());
    kernel_.barriers.push_back(barrier);
  } else if (member_mask(last)) {
    Exchange written = exchange_of(last);
    if (register_type(written.value) == Type::pred) {
      const Operand vote = std::exchange(written.value, temporary(Type::b64));
      emit<from_predicate>({written.value, vote});
    } else if (written.value.kind == Operand::Kind::immediate && size_of(type()) < 8) {
      written.value.value = cut(written.value.value);
    }
    DecodedExchange exchange{written.kind,
                             {},
                             {},
                             source(written.value, Type::b64),
                             source(written.operand, Type::b32),
                             source(written.clamp, Type::b32),
                             source(written.members, Type::b32)};
    if (written.result) exchange.result = destination(*written.result, Type::b32);
    if (written.predicate) exchange.predicate = destination(*written.predicate, Type::pred);
    block.end = End::exchange;
    block.detail = static_cast<u32>(kernel_.exchanges.size());
    kernel_.exchanges.push_back(exchange);
  } else {
    decode(index_);
  }
  if (!extensions_.empty()) refuse();
}

void Decoder::decode_blocks() {
  for (const ptx::BasicBlock& range : code_.blocks) {
    DecodedBlock block{.first_op = static_cast<u32>(kernel_.ops.size()),
                       .facts = kernel_.plan.blocks[kernel_.blocks.size()],
                       .steps = range.end - range.begin,
                       .last_instruction = range.end - 1};
    for (index_ = range.begin; index_ < range.end; ++index_) {
      instruction_ = &code_.code[index_];
      temporaries_used_.clear();
      if (index_ == block.last_instruction)
        decode_end(block);
      else
        decode(index_);
    }
    block.end_op = static_cast<u32>(kernel_.ops.size());
    kernel_.blocks.push_back(block);
  }
}

}  // namespace warpscope::cpu
