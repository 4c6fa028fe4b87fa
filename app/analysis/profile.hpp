#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/heat_bin.hpp"
#include "analysis/launch.hpp"
#include "ptx/types.hpp"

namespace warpscope {

/// Counts for one instruction, one line or the whole grid. A request is one warp executing one machine instruction
/// with at least one active lane.
struct Counts {
  /// PTX instructions executed by warps, and by lanes.
  std::uint64_t instructions = 0;
  std::uint64_t lane_instructions = 0;
  std::uint64_t branches = 0;
  std::uint64_t divergent_branches = 0;

  std::uint64_t shared_load_requests = 0;
  std::uint64_t shared_store_requests = 0;
  std::uint64_t shared_wavefronts = 0;
  std::uint64_t shared_ideal_wavefronts = 0;

  std::uint64_t global_load_requests = 0;
  std::uint64_t global_load_sectors = 0;
  std::uint64_t global_store_requests = 0;
  std::uint64_t global_store_sectors = 0;
  /// Bytes that active lanes asked for in global loads and stores, counting a byte once for each lane.
  std::uint64_t global_lane_bytes = 0;

  /// Shared and global atomics. They are in none of the counts above.
  std::uint64_t atomic_requests = 0;
  /// For each request, the most lanes on one address: they take turns.
  std::uint64_t atomic_passes = 0;
  std::uint64_t local_requests = 0;
  /// Reads of constants and of indexed parameters. One takes a pass for each distinct address.
  std::uint64_t constant_requests = 0;
  std::uint64_t constant_passes = 0;

  Counts& operator+=(const Counts& other);
  friend bool operator==(const Counts&, const Counts&) = default;
};

// clang-format off
enum class FindingKind : std::uint8_t {
  out_of_bounds, misaligned, race, uninitialized_read, barrier_divergence, step_limit, assert, failed_launch,
  bank_conflict, uncoalesced, divergence, partial_warp, low_occupancy,
};
// clang-format on

enum class Severity : std::uint8_t { error, advice };

struct Finding {
  FindingKind kind = FindingKind::out_of_bounds;
  Severity severity = Severity::error;
  ptx::Location source;
  /// Indexes Kernel::code.
  std::optional<std::uint32_t> instruction;
  /// The first place where it happened: a block's number in the grid, and a thread's number in that block.
  std::uint64_t block = 0;
  std::uint32_t thread = 0;
  std::string message;
  /// For a bad access: that thread's address, as in LoggedAccess.
  ptx::Space space = ptx::Space::generic;
  std::uint64_t address = 0;
  /// The text inside a failed `assert(...)`. An `assert` finding without it is a trap.
  std::optional<std::string> failed_condition;
};

/// One warp of the selected block executing one instruction.
struct Step {
  static constexpr std::uint32_t no_access = ~0U;

  std::uint32_t instruction = 0;
  /// The lanes that reached it, whatever its guard says.
  std::uint32_t mask = 0;
  /// Indexes BlockLog::accesses.
  std::uint32_t access = no_access;
  std::uint8_t warp = 0;
};

struct LoggedAccess {
  /// Never generic: the space that the first active lane's address is in.
  ptx::Space space = ptx::Space::global;
  /// The lanes that made it, and those of them that were suppressed as out of bounds or misaligned.
  std::uint32_t mask = 0;
  std::uint32_t faulted = 0;
  /// As the kernel sees them (ptx/address_space.hpp); shared and local ones are 32 bits.
  std::array<std::uint64_t, warp_size> addresses{};
  /// The bytes at each address just after the access.
  std::array<std::array<std::byte, 16>, warp_size> values{};
};

/// The selected block, step by step. From one barrier to the next, warps appear in turn.
struct BlockLog {
  std::uint64_t block = 0;
  std::vector<Step> steps;
  std::vector<LoggedAccess> accesses;
  /// Some warp ran past its share of the log; its later steps are missing here, though they are counted.
  bool truncated = false;
};

struct LaunchTree;

/// What one run of a launch showed.
struct Profile {
  /// One for each instruction of Kernel::code.
  std::vector<Counts> instructions;
  std::uint64_t warps = 0;
  /// For each buffer, whether the kernel stored to it and roughly how many bytes.
  std::vector<std::uint64_t> bytes_written;

  std::uint64_t warps_per_bin = 1;
  std::vector<HeatBin> heat;
  bool has_sm_times = false;

  /// Faults that the engine saw: at most one for each instruction and kind.
  std::vector<Finding> findings;
  BlockLog log;
  /// What device `printf` wrote.
  std::string output;
  /// What the grid asked the device to launch, laid out as ptx/device_runtime.hpp says.
  Bytes launch_queue;
  /// Set by run_with_children (analysis/launch_tree.hpp) for a kernel that can launch others.
  std::shared_ptr<const LaunchTree> tree;

  /// Why some count may differ from the hardware's, a sentence each. Empty where all are exact.
  std::vector<std::string> inexact;
  /// What was not checked, a sentence each.
  std::vector<std::string> notes;
  /// False after a step limit, failed assert or deadlock, and for RunOptions::only_selected_block.
  bool complete = true;
  /// One run of the whole grid with counting; no compiling or buffer filling.
  double analysis_ms = 0;

  Counts totals() const;
  /// Null where no finding is an error.
  const Finding* first_error() const;
};

}  // namespace warpscope
