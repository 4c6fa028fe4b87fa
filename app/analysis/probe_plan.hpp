#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/launch.hpp"
#include "analysis/program.hpp"
#include "analysis/rules/collectives.hpp"
#include "analysis/rules/records.hpp"

namespace warpscope {

struct BlockFacts {
  /// Those that count: the ones that lowering added do not.
  std::uint32_t instructions = 0;
  /// What running it does to a thread's `last_store` (rules::exit_mark), if anything.
  std::optional<std::uint32_t> last_store;
};

/// Shared loads of one basic block that cannot race, at fixed offsets from the same base. One look at the base tells
/// whether all are good, and what each costs; where it finds anything wrong, they are checked one by one.
struct LoadGroup {
  /// Instructions, in order.
  std::vector<std::uint32_t> members;
  std::uint32_t number_in_block = 0;
  /// That of a member, counted if any is, and its offset. The slot is the group's own: what is counted there belongs to
  /// every counted member.
  rules::Site site{};
  std::int32_t site_offset = 0;
  /// The offsets of the pieces of shadow that they read, in order; the first of those; and the bytes from there on.
  std::vector<std::int32_t> pieces;
  std::int32_t lowest = 0;
  std::uint32_t span_bytes = 0;
};

/// What both engines count and check for one program, worked out once.
struct ProbePlan {
  explicit ProbePlan(const Program& program);

  /// For each instruction. Only those with an access outside the call stack have a Site.
  std::vector<std::optional<rules::Site>> sites;
  std::vector<std::uint32_t> block_of;
  std::vector<BlockFacts> blocks;
  std::vector<LoadGroup> groups;
  /// For each instruction; it indexes `groups`.
  std::vector<std::optional<std::uint32_t>> group_of;
  std::size_t most_groups_in_block = 0;
  /// Counters: one for each basic block, then those of the sites, then those of the groups.
  std::uint32_t slots = 0;

  bool has_barriers = false;
  /// Shared memory is watched in pieces as small as the kernel's narrowest access to it, at most 4 bytes.
  unsigned log2_shadow_bytes = 2;
  /// False where the kernel orders its shared accesses by other means than whole-block and warp barriers.
  bool checks_races = true;
};

/// The last step in making a plan.
void find_load_groups(const ptx::Kernel& kernel, ProbePlan& plan);

/// The operands of an instruction that has a member_mask.
struct Exchange {
  rules::Collective kind = rules::Collective::sync;
  std::optional<ptx::Operand> result;
  std::optional<ptx::Operand> predicate;
  ptx::Operand value = ptx::Operand::immediate(0);
  ptx::Operand operand = ptx::Operand::immediate(0);
  ptx::Operand clamp = ptx::Operand::immediate(0);
  ptx::Operand members;
};

Exchange exchange_of(const ptx::Instruction& instruction);

/// The first value that a store or atomic writes, for a Stamp.
ptx::Operand stored_value(const ptx::Instruction& instruction);

/// Where an array starts and ends in the block's shared memory.
struct SharedRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

std::vector<SharedRange> shared_ranges(const ptx::Kernel& kernel, const Launch& launch);
std::uint32_t shared_bytes(const std::vector<SharedRange>& ranges);

}  // namespace warpscope
