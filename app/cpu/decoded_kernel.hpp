#pragma once

#include <optional>
#include <vector>

#include "analysis/probe_plan.hpp"
#include "cpu/op.hpp"

namespace warpscope::cpu {

struct DecodedExchange {
  rules::Collective kind = rules::Collective::sync;
  std::optional<Ref> result;
  std::optional<Ref> predicate;
  /// 64 bits wide.
  Ref value;
  Ref operand;
  Ref clamp;
  Ref members;
};

struct DecodedBarrier {
  enum class Vote : u8 { none, count, all, any };

  Ref id;
  std::optional<Ref> threads;
  bool waits = true;
  Vote kind = Vote::none;
  Ref vote;
  Ref result;
};

struct DecodedBlock {
  enum class End : u8 { fall_through, jump, branch, exit, fail, barrier, exchange };

  u32 first_op = 0;
  u32 end_op = 0;
  BlockFacts facts;
  /// All of its instructions, synthetic ones too: even a loop of nothing but those must meet the step limit.
  u32 steps = 0;
  u32 last_instruction = 0;

  End end = End::fall_through;
  /// For a jump or branch. Lanes go to block `target` where `condition` xor `flip`.
  u32 target = 0;
  u32 flip = 0;
  Ref condition;
  bool counts_divergence = false;
  /// On a back edge, whether the loop seems to wait for another thread; for a failed assert, its message.
  std::optional<Ref> extra;
  /// Indexes `barriers` or `exchanges`.
  u32 detail = 0;
};

/// A value that is the same for all lanes of a launch.
struct Constant {
  enum class Kind : u8 { literal, special, parameter };

  Kind kind = Kind::literal;
  bool is_wide = false;
  /// A parameter's own type, which may be narrower than 32 bits.
  ptx::Type type = ptx::Type::none;
  /// The bits, the ptx::Special, or the parameter's offset.
  u64 value = 0;

  friend auto operator<=>(const Constant&, const Constant&) = default;
};

/// A program as the CPU engine runs it.
struct DecodedKernel {
  /// Throws InputError for an instruction that the engine does not have.
  explicit DecodedKernel(const Program& source);

  const Program& program;
  ProbePlan plan;
  std::vector<Op> ops;
  /// What depends on nothing but the launch and the thread's index. It runs once for each warp of a block, before any
  /// block, and leaves its results among the constants or after the ThreadIndex.
  std::vector<Op> prologue;
  u32 thread_bytes;
  std::vector<DecodedBlock> blocks;
  std::vector<DecodedBarrier> barriers;
  std::vector<DecodedExchange> exchanges;
  std::vector<std::pair<Constant, u32>> constants;
  u32 constant_bytes = 0;
  u32 register_bytes = 0;
};

/// Bank::thread_index, for one warp of a block.
struct alignas(64) ThreadIndex {
  Lanes<u32> x, y, z, lane, warp, mask_eq, mask_le, mask_lt, mask_ge, mask_gt;
};

/// Bank::block_index.
struct alignas(64) BlockIndex {
  Lanes<u32> x, y, z;
};

}  // namespace warpscope::cpu
