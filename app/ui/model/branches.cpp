#include "ui/model/branches.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace warpscope::ui {
namespace {

BranchLine::Form form_of(const MachineCode& machine, std::uint32_t index) {
  using enum BranchLine::Form;
  if (machine.fates.empty()) return unknown;
  const Fate::Kind fate = machine.fates[index].kind;
  return fate == Fate::Kind::predicated ? predicated : fate == Fate::Kind::removed ? removed : jump;
}

}  // namespace

bool is_loop_branch(const ptx::Kernel& kernel, std::uint32_t index) {
  const ptx::Instruction& instruction = kernel.code[index];
  return ptx::is_conditional_branch(instruction) && std::ranges::any_of(instruction.operands, [&](const auto& operand) {
           return operand.kind == ptx::Operand::Kind::label && operand.id <= index;
         });
}

std::vector<BranchLine> branch_lines(const Result& result, std::uint32_t warp) {
  const ptx::Kernel& kernel = result.kernel();
  std::map<ptx::Location, BranchLine> lines;
  for (std::uint32_t index = 0; index < result.profile().instructions.size(); ++index) {
    const ptx::Instruction& instruction = kernel.code[index];
    const bool branches = ptx::is_conditional_branch(instruction);
    if (result.profile().instructions[index].instructions == 0 ||
        (!branches && instruction.opcode != ptx::Opcode::selp))
      continue;
    BranchLine& line = lines[instruction.source];
    line.line = instruction.source;
    line.counts = result.lines.at(instruction.source);
    if (!branches) continue;
    const BranchLine::Form form = form_of(result.analysis.program->machine, index);
    line.form = form == BranchLine::Form::unknown ? form : std::min(line.form, form);
  }

  std::map<ptx::Location, std::array<std::uint32_t, warp_size>> trips;
  for (const std::uint32_t step : result.warp_steps[warp]) {
    const Step& logged = result.log().steps[step];
    if (!is_loop_branch(kernel, logged.instruction)) continue;
    auto& lanes = trips[kernel.code[logged.instruction].source];
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) lanes[lane] += has_lane(logged.mask, lane) ? 1 : 0;
  }
  for (const auto& [location, lanes] : trips) {
    auto entered = lanes | std::views::filter([](std::uint32_t count) { return count > 0; });
    if (lines.contains(location) && !entered.empty())
      lines[location].trips.emplace(std::ranges::min(entered), std::ranges::max(entered));
  }
  const auto values = lines | std::views::values;
  return {values.begin(), values.end()};
}

}  // namespace warpscope::ui
