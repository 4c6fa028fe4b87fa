#include "ptx/kernel.hpp"

#include "ptx/builder.hpp"

namespace warpscope::ptx {

bool is_conditional_branch(const Instruction& instruction) {
  return instruction.opcode == Opcode::bra && instruction.guard && !instruction.is_synthetic();
}

bool is_block_barrier(const Instruction& instruction) {
  return (instruction.opcode == Opcode::bar || instruction.opcode == Opcode::barrier) && !instruction.has("warp");
}

std::optional<Operand> member_mask(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::bar:
      if (!instruction.has("warp")) return std::nullopt;
      [[fallthrough]];
    case Opcode::shfl:
    case Opcode::vote:
    case Opcode::match:
    case Opcode::redux:
      if (!instruction.has("sync") || instruction.operands.empty()) refuse(instruction);
      return instruction.operands.back();
    default: return std::nullopt;
  }
}

Barrier barrier_of(const Instruction& instruction) {
  std::vector<Operand> operands = instruction.operands;
  const bool reduces = instruction.has("red");
  if (instruction.has("cluster") || operands.size() < (reduces ? 3U : 1U)) refuse(instruction);
  Barrier barrier{.waits = !instruction.has("arrive")};
  if (reduces) {
    barrier.result = operands.front();
    barrier.vote = operands.back();
    operands = {operands.begin() + 1, operands.end() - 1};
  }
  barrier.id = operands[0];
  if (operands.size() > 1) barrier.threads = operands[1];
  if (barrier.threads ? reduces : !barrier.waits) refuse(instruction);
  return barrier;
}

}  // namespace warpscope::ptx
