#include "ptx/instruction.hpp"

#include <fmt/ranges.h>
#include <magic_enum/magic_enum.hpp>

#include <bit>
#include <ranges>
#include <unordered_map>

#include "ptx/parse_data.hpp"

namespace warpscope::ptx {
namespace {

Opcode opcode_named(std::string_view name) {
  static const auto opcodes = [] {
    std::unordered_map<std::string_view, Opcode> table;
    for (auto [opcode, spelt] : magic_enum::enum_entries<Opcode>()) {
      if (spelt.ends_with('_')) spelt.remove_suffix(1);
      table[spelt] = opcode;
    }
    return table;
  }();
  const auto found = opcodes.find(name);
  return found == opcodes.end() ? Opcode::unknown : found->second;
}

}  // namespace

std::uint64_t Operand::bits_as(Type type) const {
  if (literal == Type::f64 && type == Type::f32)
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(value)));
  if (literal == Type::f32 && type == Type::f64)
    return std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(static_cast<std::uint32_t>(value))});
  return value;
}

std::string Instruction::spelling() const { return fmt::to_string(fmt::join(words, ".")); }

Space Instruction::space() const {
  for (const std::string& word : words)
    if (const std::optional<Space> named = space_named(word)) return *named;
  return Space::generic;
}

void classify(Instruction& instruction) {
  instruction.opcode = opcode_named(instruction.words.front());
  instruction.types.clear();
  for (const std::string& word : instruction.words)
    if (const Type type = type_named(word); type != Type::none) instruction.types.push_back(type);
}

Instruction make_instruction(std::string_view spelling, std::vector<Operand> operands) {
  Instruction instruction{.operands = std::move(operands)};
  for (const auto word : std::views::split(spelling, '.')) instruction.words.emplace_back(word.begin(), word.end());
  classify(instruction);
  return instruction;
}

}  // namespace warpscope::ptx
