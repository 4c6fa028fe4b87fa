#include <algorithm>
#include <set>

#include "analysis/probe_plan.hpp"
#include "ptx/flow.hpp"

namespace warpscope {
namespace {

using ptx::Operand;

constexpr std::uint32_t max_pieces_per_load = 4;
constexpr std::size_t max_members = 64;
constexpr std::int64_t max_reach_bytes = 1 << 20;
/// Each keeps a register alive in the probed kernel.
constexpr std::size_t max_open_groups = 8;

const Operand& address_of(const ptx::Instruction& load) { return load.operands[load.access->operand]; }
std::int32_t offset_of(const ptx::Instruction& load) { return static_cast<std::int32_t>(address_of(load).value); }

bool may_join_any(const ptx::Instruction& instruction, const ProbePlan& plan, const std::optional<rules::Site>& site) {
  return site && instruction.access->space == ptx::Space::shared && site->kind() == rules::AccessKind::load &&
         site->follows_block && !(plan.checks_races && site->meets_stores) &&
         site->bytes() >> plan.log2_shadow_bytes <= max_pieces_per_load;
}

bool has_same_base(const ptx::Instruction& a, const ptx::Instruction& b) {
  const Operand& first = address_of(a).parts[0];
  const Operand& second = address_of(b).parts[0];
  return first.kind == second.kind && first.id == second.id && first.value == second.value;
}

/// Moving all lanes by whole words only turns the banks round, so it leaves the cost as it is.
bool may_join(const LoadGroup& group, rules::Site site, std::int64_t offset) {
  const std::int64_t distance = offset - group.site_offset;
  if (site.log2_bytes != group.site.log2_bytes || distance % site.bytes() != 0 ||
      std::abs(distance) > max_reach_bytes || group.members.size() == max_members)
    return false;
  return !site.is_counted || !group.site.is_counted ||
         (site.log2_counted_bytes == group.site.log2_counted_bytes &&
          (distance + site.counted_offset - group.site.counted_offset) % std::max(4, 1 << site.log2_counted_bytes) ==
              0);
}

void finish(const ptx::Kernel& kernel, ProbePlan& plan, LoadGroup& group) {
  std::set<std::int32_t> pieces;
  for (const std::uint32_t at : group.members)
    for (std::uint32_t byte = 0; byte < group.site.bytes(); byte += 1U << plan.log2_shadow_bytes)
      pieces.insert(static_cast<std::int32_t>(offset_of(kernel.code[at]) + byte));
  group.pieces.assign(pieces.begin(), pieces.end());
  group.lowest = group.pieces.front();
  group.span_bytes = static_cast<std::uint32_t>(group.pieces.back()) - group.lowest + (1U << plan.log2_shadow_bytes);
  group.site.slot = plan.slots++;
}

}  // namespace

void find_load_groups(const ptx::Kernel& kernel, ProbePlan& plan) {
  plan.group_of.resize(kernel.code.size());
  for (const ptx::BasicBlock& block : kernel.blocks) {
    const std::size_t first_group = plan.groups.size();
    std::vector<std::uint32_t> open;
    const auto leader = [&](std::uint32_t group) -> const auto& { return kernel.code[plan.groups[group].members[0]]; };
    for (std::uint32_t at = block.begin; at < block.end; ++at) {
      const ptx::Instruction& instruction = kernel.code[at];
      if (may_join_any(instruction, plan, plan.sites[at])) {
        const rules::Site site = *plan.sites[at];
        auto joined = std::ranges::find_if(open, [&](std::uint32_t group) {
          return has_same_base(leader(group), instruction) &&
                 may_join(plan.groups[group], site, offset_of(instruction));
        });
        if (joined == open.end()) {
          if (open.size() == max_open_groups) open.erase(open.begin());
          joined = open.insert(open.end(), static_cast<std::uint32_t>(plan.groups.size()));
          plan.groups.push_back({.number_in_block = static_cast<std::uint32_t>(plan.groups.size() - first_group)});
        }
        LoadGroup& group = plan.groups[*(plan.group_of[at] = *joined)];
        group.members.push_back(at);
        if (!group.site.is_counted) {
          group.site = site;
          group.site_offset = offset_of(instruction);
        }
      }
      for (const Operand& result : results_of(instruction))
        std::erase_if(open, [&](std::uint32_t group) {
          const Operand& base = address_of(leader(group)).parts[0];
          return result.kind == Operand::Kind::reg && base.kind == Operand::Kind::reg && base.id == result.id;
        });
    }
    plan.most_groups_in_block = std::max(plan.most_groups_in_block, plan.groups.size() - first_group);
  }
  for (LoadGroup& group : plan.groups) finish(kernel, plan, group);
}

}  // namespace warpscope
