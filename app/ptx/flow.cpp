#include "ptx/flow.hpp"

#include <map>
#include <numeric>
#include <queue>
#include <utility>

namespace warpscope::ptx {
namespace {

constexpr std::uint32_t nowhere = ~0U;

void collect_registers(const Operand& operand, std::vector<std::uint32_t>& registers) {
  if (operand.kind == Operand::Kind::reg) registers.push_back(operand.id);
  for (const Operand& part : operand.parts) collect_registers(part, registers);
}

/// The span of instructions over which a register may hold a value that is still needed.
struct Life {
  std::uint32_t first = nowhere;
  std::uint32_t last = 0;
  /// Blocks that read it before setting it, and blocks that surely set it.
  std::vector<std::uint32_t> needed_by;
  std::vector<std::uint32_t> set_by;

  void cover(std::uint32_t at) {
    first = std::min(first, at);
    last = std::max(last, at);
  }
};

std::vector<Life> lives_of(const Kernel& kernel, const std::vector<std::uint32_t>& numbers) {
  std::vector<Life> lives(kernel.registers.size());
  const auto ends_with = [](const std::vector<std::uint32_t>& list, std::uint32_t block) {
    return !list.empty() && list.back() == block;
  };
  for (std::uint32_t at = 0; at < kernel.code.size(); ++at) {
    const Instruction& instruction = kernel.code[at];
    const std::uint32_t block = numbers[at];
    for (const std::uint32_t id : registers_read_by(instruction)) {
      lives[id].cover(at);
      if (!ends_with(lives[id].set_by, block) && !ends_with(lives[id].needed_by, block))
        lives[id].needed_by.push_back(block);
    }
    for (const Operand& result : results_of(instruction)) {
      if (result.kind != Operand::Kind::reg) continue;
      lives[result.id].cover(at);
      if (!instruction.guard && !ends_with(lives[result.id].set_by, block)) lives[result.id].set_by.push_back(block);
    }
  }

  std::vector<std::vector<std::uint32_t>> predecessors(kernel.blocks.size());
  for (std::uint32_t block = 0; block < kernel.blocks.size(); ++block)
    for (const std::uint32_t next : successors_of(kernel, numbers, block)) predecessors[next].push_back(block);

  // Walks backwards from each use until a block that sets the register.
  std::vector<std::uint32_t> settled(kernel.blocks.size(), nowhere);
  for (std::uint32_t id = 0; id < lives.size(); ++id) {
    Life& life = lives[id];
    std::vector<std::uint32_t> work = life.needed_by;
    for (const std::uint32_t block : life.set_by) settled[block] = id;
    while (!work.empty()) {
      const std::uint32_t block = work.back();
      work.pop_back();
      life.cover(kernel.blocks[block].begin);
      for (const std::uint32_t before : predecessors[block]) {
        life.cover(kernel.blocks[before].end - 1);
        if (std::exchange(settled[before], id) != id) work.push_back(before);
      }
    }
  }
  return lives;
}

}  // namespace

bool ends_thread(const Instruction& instruction) {
  return instruction.opcode == Opcode::exit || instruction.opcode == Opcode::trap ||
         instruction.opcode == Opcode::fail_assert;
}

std::span<const Operand> results_of(const Instruction& instruction) {
  using enum Opcode;
  if (instruction.operands.empty()) return {};
  for (const Opcode opcode : {bra, nanosleep, print, fail_assert, trap})
    if (instruction.opcode == opcode) return {};
  if ((instruction.opcode == bar || instruction.opcode == barrier) && !instruction.has("red")) return {};
  const Operand& first = instruction.operands.front();
  if (first.kind == Operand::Kind::address) return {};
  return first.kind == Operand::Kind::vector ? std::span(first.parts) : std::span(&first, 1);
}

std::vector<std::uint32_t> registers_read_by(const Instruction& instruction) {
  std::vector<std::uint32_t> registers;
  if (instruction.guard) collect_registers(*instruction.guard, registers);
  for (std::size_t i = results_of(instruction).empty() ? 0 : 1; i < instruction.operands.size(); ++i)
    collect_registers(instruction.operands[i], registers);
  return registers;
}

std::vector<std::uint32_t> block_numbers(const Kernel& kernel) {
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t block = 0; block < kernel.blocks.size(); ++block) numbers.resize(kernel.blocks[block].end, block);
  return numbers;
}

std::vector<std::uint32_t> successors_of(const Kernel& kernel, const std::vector<std::uint32_t>& block_numbers,
                                         std::uint32_t number) {
  const Instruction& last = kernel.code[kernel.blocks[number].end - 1];
  std::vector<std::uint32_t> next;
  if (last.opcode == Opcode::bra) next.push_back(block_numbers[last.operands[0].id]);
  if (!ends_thread(last) && (last.opcode != Opcode::bra || last.guard)) next.push_back(number + 1);
  return next;
}

RegisterSharing share_registers(const Kernel& kernel) {
  const std::vector<Life> lives = lives_of(kernel, block_numbers(kernel));
  RegisterSharing sharing{std::vector<std::uint32_t>(lives.size()), std::vector<bool>(lives.size())};
  std::vector<std::uint32_t> by_start(lives.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::stable_sort(by_start, {}, [&](std::uint32_t id) { return lives[id].first; });

  using Busy = std::pair<std::uint32_t, std::uint32_t>;  // Until which instruction, and which home.
  std::map<std::pair<Type, bool>, std::priority_queue<Busy, std::vector<Busy>, std::greater<>>> pools;
  for (const std::uint32_t id : by_start) {
    sharing.is_temporary[id] = lives[id].needed_by.empty();
    auto& pool = pools[{kernel.registers[id], sharing.is_temporary[id]}];
    const bool reuses = !pool.empty() && pool.top().first < lives[id].first;
    sharing.home[id] = reuses ? pool.top().second : id;
    if (reuses) pool.pop();
    pool.emplace(lives[id].last, sharing.home[id]);
  }
  return sharing;
}

}  // namespace warpscope::ptx
