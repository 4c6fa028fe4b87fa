#include "ptx/accesses.hpp"

#include "ptx/builder.hpp"

namespace warpscope::ptx {
namespace {

using Kind = Access::Kind;

Access describe(const Instruction& instruction, Kind kind, std::uint8_t operand, Space space, std::uint64_t bytes) {
  const bool has_address =
      operand < instruction.operands.size() && instruction.operands[operand].kind == Operand::Kind::address;
  const bool is_remote = instruction.has("shared::cluster") || instruction.has("async");
  const bool is_read_only = space == Space::constant || space == Space::param;
  if (!has_address || is_remote || bytes == 0 || bytes > 16 || (is_read_only && kind != Kind::load))
    refuse(instruction);
  return {.kind = kind,
          .space = space,
          .bytes = static_cast<std::uint8_t>(bytes),
          .operand = operand,
          .strong = kind == Kind::atomic || instruction.has("volatile") || instruction.has("relaxed") ||
                    instruction.has("acquire") || instruction.has("release"),
          .matrix = instruction.opcode == Opcode::ldmatrix || instruction.opcode == Opcode::stmatrix};
}

}  // namespace

unsigned vector_length(const Instruction& instruction) {
  if (instruction.has("v8")) refuse(instruction);
  if (instruction.has("v4") || instruction.has("x4")) return 4;
  return instruction.has("v2") || instruction.has("x2") ? 2 : 1;
}

std::optional<Access> access_of(const Instruction& instruction) {
  const auto plain = [&](Kind kind, std::uint8_t operand) {
    const Space space = instruction.has("stack") ? Space::stack : instruction.space();
    return describe(instruction, kind, operand, space, vector_length(instruction) * size_of(instruction.type()));
  };
  switch (instruction.opcode) {
    case Opcode::ld: {
      const Access access = plain(Kind::load, 1);
      if (access.space == Space::param && instruction.operands[1].parts[0].kind == Operand::Kind::immediate) return {};
      return access;
    }
    case Opcode::st: return plain(Kind::store, 0);
    case Opcode::atom: return plain(Kind::atomic, 1);
    case Opcode::red: return plain(Kind::atomic, 0);
    case Opcode::ldmatrix:
    case Opcode::stmatrix: {
      if (!instruction.has("m8n8")) refuse(instruction);
      const bool loads = instruction.opcode == Opcode::ldmatrix;
      return describe(instruction, loads ? Kind::load : Kind::store, loads, Space::shared, 16);
    }
    default: return {};
  }
}

}  // namespace warpscope::ptx
