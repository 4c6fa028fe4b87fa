#include "ptx/spin_loops.hpp"

#include <fmt/format.h>

#include <utility>

#include "ptx/builder.hpp"
#include "ptx/flow.hpp"

namespace warpscope::ptx {
namespace {

constexpr std::uint64_t patience_mask = 1023;

struct Loop {
  std::uint32_t first = 0;
  std::uint32_t back_edge = 0;
  Operand digest;
  Operand last_digest;
  Operand rounds;
};

std::vector<bool> find_polls(const Kernel& kernel) {
  std::vector<bool> is_read(kernel.registers.size());
  for (const Instruction& instruction : kernel.code)
    for (const std::uint32_t id : registers_read_by(instruction)) is_read[id] = true;
  std::vector<bool> polls;
  for (const Instruction& instruction : kernel.code) {
    const auto is_used = [&](const Operand& result) { return result.kind == Operand::Kind::reg && is_read[result.id]; };
    polls.push_back(instruction.access && instruction.access->strong && instruction.access->space != Space::local &&
                    std::ranges::any_of(results_of(instruction), is_used));
  }
  return polls;
}

void digest(Builder& out, const Loop& loop, const Operand& value) {
  if (value.kind != Operand::Kind::reg) return;
  const unsigned bits = 8 * size_of(out.type_of(value));
  if (bits < 16) return;
  Operand word = out.compute(bits == 16   ? Type::b16
                             : bits == 32 ? Type::b32
                                          : Type::b64,
                             fmt::format("mov.b{}", bits), {value});
  if (bits != 32) word = out.compute(Type::b32, fmt::format("cvt.u32.u{}", bits), {word});
  out.emit("mad.lo.u32", {loop.digest, loop.digest, Operand::immediate(0x9e3779b1), word});
}

Operand seems_to_wait(Builder& out, const Loop& loop) {
  const Operand same = out.compute(Type::pred, "setp.eq.u32", {loop.digest, loop.last_digest});
  const Operand polled = out.compute(Type::pred, "setp.ne.and.u32", {loop.digest, Operand::immediate(1), same});
  out.emit("mov.u32", {loop.last_digest, loop.digest});
  out.emit("mov.u32", {loop.digest, Operand::immediate(1)});
  out.emit("add.u32", {loop.rounds, loop.rounds, Operand::immediate(1)});
  const Operand phase = out.compute(Type::b32, "and.b32", {loop.rounds, Operand::immediate(patience_mask)});
  return out.compute(Type::pred, "setp.eq.or.u32", {phase, Operand::immediate(0), polled});
}

}  // namespace

void mark_spin_loops(Kernel& kernel) {
  const std::vector<bool> polls = find_polls(kernel);
  Builder out(kernel);
  std::vector<Loop> loops;
  for (std::uint32_t at = 0; at < kernel.code.size(); ++at) {
    if (kernel.code[at].opcode != Opcode::bra) continue;
    const std::uint32_t first = kernel.code[at].operands[0].id;
    if (first <= at && std::find(polls.begin() + first, polls.begin() + at, true) != polls.begin() + at)
      loops.push_back(
          {first, at, out.new_register(Type::b32), out.new_register(Type::b32), out.new_register(Type::b32)});
  }
  if (loops.empty()) return;

  std::vector<Instruction> old = std::exchange(kernel.code, {});
  out.locate(old.front().source);
  for (const Loop& loop : loops) {
    out.emit("mov.u32", {loop.digest, Operand::immediate(1)});
    out.emit("mov.u32", {loop.last_digest, Operand::immediate(0)});
    out.emit("mov.u32", {loop.rounds, Operand::immediate(0)});
  }
  std::vector<std::uint32_t> moved_to;
  for (std::uint32_t at = 0; at < old.size(); ++at) {
    moved_to.push_back(static_cast<std::uint32_t>(kernel.code.size()));
    out.locate(old[at].source);
    for (const Loop& loop : loops)
      if (loop.back_edge == at) old[at].operands.push_back(seems_to_wait(out, loop));
    kernel.code.push_back(old[at]);
    for (const Loop& loop : loops) {
      if (!polls[at] || at < loop.first || at > loop.back_edge) continue;
      digest(out, loop, old[at].operands[1].parts[0]);
      digest(out, loop, results_of(old[at]).front());
      out.emit("add.u32", {loop.digest, loop.digest, Operand::immediate(2)});
    }
  }
  moved_to.push_back(static_cast<std::uint32_t>(kernel.code.size()));

  for (Instruction& instruction : kernel.code)
    if (instruction.opcode == Opcode::bra) instruction.operands[0].id = moved_to[instruction.operands[0].id];
  for (BasicBlock& block : kernel.blocks) block = {moved_to[block.begin], moved_to[block.end]};
  kernel.blocks.insert(kernel.blocks.begin(), {0, moved_to.front()});
}

}  // namespace warpscope::ptx
