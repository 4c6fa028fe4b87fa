#include "analysis/probe_plan.hpp"

#include <bit>
#include <utility>

#include "ptx/accesses.hpp"
#include "ptx/builder.hpp"
#include "ptx/flow.hpp"

namespace warpscope {
namespace {

using ptx::Access;
using ptx::Instruction;
using ptx::Opcode;
using ptx::Space;

bool may_be_shared(const Instruction& instruction) {
  return instruction.access &&
         (instruction.access->space == Space::shared || instruction.access->space == Space::generic);
}

rules::Site site_of(const Program& program, std::uint32_t index, std::uint32_t slot) {
  const Instruction& instruction = program.kernel.code[index];
  const Access& access = *instruction.access;
  const Fate fate = program.machine.fate_of(index);
  const bool is_widened = fate.kind == Fate::Kind::widened;
  rules::Site site{};
  site.instruction = index;
  site.slot = slot;
  site.kind_code = static_cast<unsigned>(access.kind);
  site.log2_bytes = std::countr_zero(access.bytes);
  site.log2_counted_bytes = std::countr_zero(is_widened ? fate.bytes : access.bytes);
  site.counted_offset = is_widened ? fate.offset : 0;
  site.is_counted = !instruction.is_synthetic() && fate.kind != Fate::Kind::merged && fate.kind != Fate::Kind::removed;
  site.follows_block = !instruction.guard && access.space != Space::generic && !access.matrix;
  site.is_constant = access.space == Space::constant || access.space == Space::param;
  site.is_strong = access.strong;
  site.is_matrix = access.matrix;
  site.log2_idle_share = access.matrix ? 2 - std::countr_zero(ptx::vector_length(instruction)) : 0;
  return site;
}

/// Marks, for the code that each barrier (or the start) leads to before the next, which kinds of access it holds.
/// A load with no store beside it cannot race, and in most tiled kernels that is every load.
void find_neighbours(const ptx::Kernel& kernel, ProbePlan& plan) {
  const auto ends_in_barrier = [&](std::uint32_t block) {
    return is_block_barrier(kernel.code[kernel.blocks[block].end - 1]);
  };
  std::vector<std::uint32_t> seen_from(kernel.blocks.size(), ~0U);
  for (std::uint32_t start = 0; start < kernel.blocks.size(); ++start) {
    if (start > 0 && !ends_in_barrier(start - 1)) continue;
    std::vector<rules::Site*> sites;
    std::vector<std::uint32_t> work{start};
    while (!work.empty()) {
      const std::uint32_t block = work.back();
      work.pop_back();
      if (std::exchange(seen_from[block], start) == start) continue;
      for (std::uint32_t at = kernel.blocks[block].begin; at < kernel.blocks[block].end; ++at)
        if (may_be_shared(kernel.code[at])) sites.push_back(&*plan.sites[at]);
      if (ends_in_barrier(block)) continue;
      for (const std::uint32_t next : successors_of(kernel, plan.block_of, block)) work.push_back(next);
    }
    const auto loads = [](const rules::Site* site) { return site->kind() == rules::AccessKind::load; };
    const bool has_loads = std::ranges::any_of(sites, loads);
    const bool has_stores = !std::ranges::all_of(sites, loads);
    for (rules::Site* site : sites) {
      site->meets_loads |= has_loads;
      site->meets_stores |= has_stores;
    }
  }
}

/// A barrier for part of the block, or a loop that waits on shared memory: a lock, a flag or a queue.
bool orders_by_hand(const ptx::Kernel& kernel) {
  for (std::uint32_t at = 0; at < kernel.code.size(); ++at) {
    const Instruction& instruction = kernel.code[at];
    if (is_block_barrier(instruction) && barrier_of(instruction).threads) return true;
    if (instruction.opcode != Opcode::bra || instruction.operands.size() < 2) continue;
    const std::span loop(kernel.code.begin() + instruction.operands[0].id, kernel.code.begin() + at);
    const auto polls_shared = [](const Instruction& inner) {
      return may_be_shared(inner) && inner.access->strong &&
             (inner.opcode == Opcode::ld || inner.has("cas") || inner.has("exch"));
    };
    if (std::ranges::any_of(loop, polls_shared) && std::ranges::none_of(loop, ptx::is_block_barrier)) return true;
  }
  return false;
}

}  // namespace

ProbePlan::ProbePlan(const Program& program)
    : sites(program.kernel.code.size()),
      block_of(block_numbers(program.kernel)),
      blocks(program.kernel.blocks.size()),
      slots(static_cast<std::uint32_t>(blocks.size())),
      has_barriers(std::ranges::any_of(program.kernel.code, ptx::is_block_barrier)),
      checks_races(!orders_by_hand(program.kernel)) {
  for (std::uint32_t at = 0; at < sites.size(); ++at) {
    const Instruction& instruction = program.kernel.code[at];
    blocks[block_of[at]].instructions += !instruction.is_synthetic();
    if (has_barriers && instruction.opcode == Opcode::bra && instruction.operands[0].id <= at) {
      std::optional<std::uint32_t>& at_header = blocks[block_of[instruction.operands[0].id]].last_store;
      at_header = at_header.value_or(0);
    }
    if (!instruction.access || instruction.access->space == Space::stack) continue;

    const Access& access = *instruction.access;
    sites[at] = site_of(program, at, slots);
    slots += access.space == Space::generic ? 3 : 1;
    if (may_be_shared(instruction)) log2_shadow_bytes = std::min<unsigned>(log2_shadow_bytes, sites[at]->log2_bytes);
    if (has_barriers && access.kind != Access::Kind::load && access.space != Space::local)
      blocks[block_of[at]].last_store = block_of[at] + 1;
  }
  find_neighbours(program.kernel, *this);
  find_load_groups(program.kernel, *this);
}

Exchange exchange_of(const Instruction& instruction) {
  using enum rules::Collective;
  const std::vector<ptx::Operand>& operands = instruction.operands;
  Exchange exchange{.members = *member_mask(instruction)};
  if (instruction.opcode == Opcode::bar) return exchange;
  if (operands.size() != (instruction.opcode == Opcode::shfl ? 5 : 3) || instruction.type() == ptx::Type::f32)
    refuse(instruction);

  const auto pick = [&](std::initializer_list<std::pair<const char*, rules::Collective>> kinds) {
    for (const auto& [word, kind] : kinds)
      if (instruction.has(word)) return kind;
    refuse(instruction);
  };
  const bool is_signed = ptx::is_signed(instruction.type());
  exchange.value = operands[1];
  if (instruction.opcode == Opcode::shfl) {
    exchange.kind =
        pick({{"up", shuffle_up}, {"down", shuffle_down}, {"bfly", shuffle_butterfly}, {"idx", shuffle_index}});
    exchange.operand = operands[2];
    exchange.clamp = operands[3];
  } else if (instruction.opcode == Opcode::vote) {
    exchange.kind = pick({{"all", vote_all}, {"any", vote_any}, {"uni", vote_uniform}, {"ballot", ballot}});
  } else if (instruction.opcode == Opcode::match) {
    exchange.kind = pick({{"any", match_any}, {"all", match_all}});
  } else {
    exchange.kind = pick({{"add", sum},
                          {"and", bit_and},
                          {"or", bit_or},
                          {"xor", bit_xor},
                          {"min", is_signed ? min_signed : min_unsigned},
                          {"max", is_signed ? max_signed : max_unsigned}});
  }

  const std::span results = results_of(instruction);
  for (std::size_t i = 0; i < results.size(); ++i)
    if (results[i].kind == ptx::Operand::Kind::reg)
      (i == 0 && instruction.type() != ptx::Type::pred ? exchange.result : exchange.predicate) = results[i];
  return exchange;
}

ptx::Operand stored_value(const Instruction& instruction) {
  if (instruction.opcode != Opcode::st || instruction.operands.size() < 2) return ptx::Operand::immediate(0);
  const ptx::Operand& data = instruction.operands[1];
  return data.parts.empty() ? data : data.parts.front();
}

std::vector<SharedRange> shared_ranges(const ptx::Kernel& kernel, const Launch& launch) {
  std::vector<SharedRange> ranges;
  ranges.reserve(kernel.shared_arrays.size());
  for (const ptx::SharedArray& array : kernel.shared_arrays)
    ranges.push_back({array.offset, array.offset + (array.is_dynamic ? launch.dynamic_shared_bytes : array.bytes)});
  return ranges;
}

std::uint32_t shared_bytes(const std::vector<SharedRange>& ranges) { return ranges.empty() ? 0 : ranges.back().end; }

}  // namespace warpscope
