#include "ptx/expand.hpp"

#include <fmt/format.h>

#include "ptx/address_space.hpp"

namespace warpscope::ptx {
namespace {

void respell(Instruction& instruction, std::string_view spelling) {
  instruction.words = make_instruction(spelling).words;
  classify(instruction);
}

void expand_cvta(Instruction& instruction) {
  if (instruction.type() != Type::u64 || instruction.has("shared::cluster")) refuse(instruction);
  const Space space = instruction.space();
  if (space != Space::shared && space != Space::local) return respell(instruction, "mov.b64");
  instruction.operands.push_back(Operand::immediate(window_of(space == Space::shared ? shared_region : local_region)));
  respell(instruction, instruction.has("to") ? "sub.u64" : "add.u64");
}

void expand_isspacep(Builder& out, Instruction& instruction) {
  const Space space = instruction.space();
  if (instruction.operands.size() != 2 || space == Space::constant || space == Space::generic) refuse(instruction);
  const Operand region = out.compute(Type::b64, "shr.u64", {instruction.operands[1], Operand::immediate(region_bits)});
  const std::uint32_t wanted = space == Space::shared  ? shared_region
                               : space == Space::local ? local_region
                                                       : parameter_region;
  instruction.operands = {instruction.operands[0], region, Operand::immediate(wanted)};
  respell(instruction, space == Space::global ? "setp.ge.u64" : "setp.eq.u64");
}

void expand_jump_table(Builder& out, const Instruction& instruction) {
  const std::vector<Operand>& targets = instruction.operands[1].parts;
  if (targets.empty()) refuse(instruction);
  out.caveat("A jump table is not counted as a branch.");
  for (std::size_t i = 1; i < targets.size(); ++i) out.jump_if_equal(instruction.operands[0], i, targets[i]);
  out.emit("bra", {targets.front()});
}

/// Bytes past the source size are zero. A size between none and all is rare, and is read byte by byte.
void read_in_part(Builder& out, const Instruction& copy, const Operand& words, const Operand& size,
                  const Operand& is_whole) {
  const Operand done = out.new_label();
  out.emit("bra", {done}).guard = is_whole;
  out.jump_if_equal(size, 0, done);
  const Operand& source = copy.operands[1];
  for (std::uint64_t i = 0; i < 4 * words.parts.size(); ++i) {
    const Operand& word = words.parts[i / 4];
    const Operand byte = out.compute(Type::b32, "ld.global.u8", {Operand::address(source.parts[0], source.value + i)});
    out.emit("bfi.b32", {word, byte, word, Operand::immediate(8 * (i % 4)), Operand::immediate(8)});
    out.jump_if_equal(size, i + 1, done);
  }
  out.place(done);
}

/// The copy happens at once, which is one of the orders that the hardware allows.
void expand_async_copy(Builder& out, const Instruction& copy) {
  if (copy.has("commit_group") || copy.has("wait_group") || copy.has("wait_all")) return;
  const std::vector<Operand>& operands = copy.operands;
  const std::uint64_t bytes = operands.size() > 2 ? operands[2].value : 0;
  if ((bytes != 4 && bytes != 8 && bytes != 16) || copy.has("L2::cache_hint")) refuse(copy);
  out.caveat("cp.async is counted as a global load and a shared store; the hardware has one instruction for both.");

  Operand words = Operand::vector({});
  for (std::uint64_t i = 0; i < bytes; i += 4)
    words.parts.push_back(out.compute(Type::b32, "mov.b32", {Operand::immediate(0)}));
  const Operand data = bytes == 4 ? words.parts[0] : words;
  const std::string width = bytes == 4 ? "b32" : fmt::format("v{}.b32", bytes / 4);

  std::optional<Operand> size;
  std::optional<Operand> is_whole;
  if (operands.size() > 3 && out.type_of(operands[3]) == Type::pred) {
    is_whole = operands[3];
    is_whole->negated ^= true;
  } else if (operands.size() > 3 && (operands[3].kind == Operand::Kind::reg || operands[3].value != bytes)) {
    size = out.compute(Type::u32, "mov.u32", {operands[3]});
    is_whole = out.compute(Type::pred, "setp.ge.u32", {*size, Operand::immediate(bytes)});
  }
  Instruction& load = out.emit("ld.global." + width, {data, operands[1]});
  load.guard = is_whole;
  load.ptx_line = copy.ptx_line;
  if (size) read_in_part(out, copy, words, *size, *is_whole);
  out.emit("st.shared." + width, {operands[0], data}).ptx_line = copy.ptx_line;
}

void isolate_specials(Builder& out, Instruction& instruction) {
  for (Operand& operand : instruction.operands) {
    if (operand.kind != Operand::Kind::special) continue;
    const auto special = static_cast<Special>(operand.id);
    const Type type = special == Special::clock64 || special == Special::globaltimer ? Type::u64 : Type::u32;
    if (instruction.opcode == Opcode::mov && size_of(instruction.type()) == size_of(type)) continue;
    if (instruction.opcode != Opcode::cvt) refuse(instruction);
    operand = out.compute(type, type == Type::u64 ? "mov.u64" : "mov.u32", {operand});
  }
}

}  // namespace

bool can_be_guarded(const Instruction& instruction) {
  using enum Opcode;
  for (const Opcode opcode : {call, ret, exit, trap, brx, wmma, cp, tex, suld, sust, mbarrier, bar, barrier})
    if (instruction.opcode == opcode) return false;
  return !member_mask(instruction);
}

void expand(Builder& out, Instruction instruction) {
  switch (instruction.opcode) {
    case Opcode::wmma: return expand_wmma(out, instruction);
    case Opcode::cp: return expand_async_copy(out, instruction);
    case Opcode::brx: return expand_jump_table(out, instruction);
    case Opcode::cvta: expand_cvta(instruction); break;
    case Opcode::isspacep: expand_isspacep(out, instruction); break;
    case Opcode::ret: respell(instruction, "exit"); break;
    case Opcode::ldu:
      instruction.words.front() = "ld";
      classify(instruction);
      break;
    default: break;
  }
  if (is_block_barrier(instruction)) barrier_of(instruction);  // Refuses the forms that the engines lack.
  isolate_specials(out, instruction);
  out.append(std::move(instruction));
}

}  // namespace warpscope::ptx
