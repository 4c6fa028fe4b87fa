#include "compile/address_forms.hpp"

#include <algorithm>
#include <bit>

#include "ptx/flow.hpp"

namespace warpscope {
namespace {

using ptx::Opcode;
using ptx::Operand;

constexpr std::size_t max_terms = 12;

LinearForm add_scaled(LinearForm sum, const LinearForm& part, std::uint64_t factor) {
  sum.constant += part.constant * factor;
  for (const auto& [reg, own] : part.terms) sum.terms[reg] += own * factor;
  std::erase_if(sum.terms, [](const auto& term) { return term.second == 0; });
  return sum;
}

}  // namespace

AddressForms::AddressForms(const ptx::Kernel& kernel)
    : set_at_(kernel.registers.size()), is_read_(kernel.registers.size()), forms_(kernel.registers.size()) {
  for (std::uint32_t at = 0; at < kernel.code.size(); ++at) {
    for (const std::uint32_t reg : ptx::registers_read_by(kernel.code[at])) is_read_[reg] = true;
    for (const Operand& result : ptx::results_of(kernel.code[at]))
      if (result.kind == Operand::Kind::reg) set_at_[result.id].push_back(at);
  }
  // The compiler reads a special register or parameter again wherever it likes; ptxas knows that it is the same value.
  std::map<std::pair<Opcode, std::uint64_t>, std::uint32_t> first_reads;
  for (const ptx::Instruction& instruction : kernel.code) {
    if (instruction.operands.size() < 2 || ptx::results_of(instruction).size() != 1 || instruction.guard) continue;
    const Operand& result = instruction.operands[0];
    const Operand& source = instruction.operands[1];
    if (result.kind != Operand::Kind::reg || set_at_[result.id].size() != 1) continue;
    if (source.kind == Operand::Kind::special || (instruction.opcode == Opcode::ld && !instruction.access)) {
      const auto first = first_reads.try_emplace({instruction.opcode, source.id + source.value}, result.id).first;
      forms_[result.id] = LinearForm{.terms = {{first->second, 1}}};
    } else if (auto form = result_of(instruction); form && form->terms.size() <= max_terms) {
      forms_[result.id] = std::move(form);
    }
  }
}

LinearForm AddressForms::form_of(const Operand& operand) const {
  if (operand.kind != Operand::Kind::reg) return {.constant = operand.value};
  return forms_[operand.id] ? *forms_[operand.id] : LinearForm{.terms = {{operand.id, 1}}};
}

std::optional<LinearForm> AddressForms::result_of(const ptx::Instruction& instruction) const {
  const auto is_plain = [](const Operand& o) {
    return o.kind == Operand::Kind::reg || o.kind == Operand::Kind::immediate;
  };
  if (std::ranges::any_of(instruction.types, ptx::is_float) || !std::ranges::all_of(instruction.operands, is_plain))
    return std::nullopt;
  const auto operand = [&](std::size_t i) {
    return i < instruction.operands.size() ? form_of(instruction.operands[i]) : LinearForm();
  };
  LinearForm a = operand(1);
  const LinearForm b = operand(2);
  switch (instruction.opcode) {
    case Opcode::mov: return a;
    case Opcode::cvt: return size_of(instruction.type()) >= 4 ? std::optional(a) : std::nullopt;
    case Opcode::add: return add_scaled(a, b, 1);
    case Opcode::sub: return add_scaled(a, b, ~std::uint64_t{0});
    case Opcode::shl:
      if (!b.terms.empty() || b.constant >= 64) return std::nullopt;
      return add_scaled({}, a, std::uint64_t{1} << b.constant);
    case Opcode::mul:
    case Opcode::mad:
      if (instruction.has("hi") || !b.terms.empty()) return std::nullopt;
      return add_scaled(operand(3), a, b.constant);
    case Opcode::or_: {  // An addition, where the low bits are known to be zero.
      std::uint64_t bits = a.constant;
      for (const auto& [reg, factor] : a.terms) bits |= factor;
      if (!b.terms.empty() || std::bit_width(b.constant) > std::countr_zero(bits)) return std::nullopt;
      return add_scaled(a, b, 1);
    }
    default: return std::nullopt;
  }
}

LinearForm AddressForms::address_of(const ptx::Instruction& access) const {
  const Operand& address = access.operands[access.access->operand];
  LinearForm form = form_of(address.parts[0]);
  form.constant += address.value;
  return form;
}

bool AddressForms::changes_within(const LinearForm& form, std::uint32_t begin, std::uint32_t end) const {
  return std::ranges::any_of(form.terms, [&](const auto& term) {
    const auto first = std::ranges::lower_bound(set_at_[term.first], begin);
    return first != set_at_[term.first].end() && *first < end;
  });
}

}  // namespace warpscope
