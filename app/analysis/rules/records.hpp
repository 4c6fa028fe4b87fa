#pragma once

#include <cstdint>

#include "ptx/print_pack.hpp"
#include "ptx/types.hpp"

/// What engines write down as they run. Probes fill the same structs on the GPU, so these hold plain numbers only.
namespace warpscope::rules {

enum class AccessKind : std::uint8_t { load, store, atomic };

/// What is known before the run about one memory instruction, packed so that it can be a literal in a probe's call.
struct Site {
  std::uint64_t instruction : 20;
  /// Its counter. A generic access has three: global, shared and local.
  std::uint64_t slot : 21;
  std::uint64_t kind_code : 2;
  std::uint64_t log2_bytes : 3;
  /// The machine instruction, which may have another width and start `counted_offset` bytes on.
  std::uint64_t log2_counted_bytes : 3;
  std::int64_t counted_offset : 5;
  std::uint64_t is_counted : 1;
  /// It makes a request with the same lanes whenever its basic block runs, so the block's counter serves.
  std::uint64_t follows_block : 1;
  std::uint64_t is_constant : 1;
  std::uint64_t is_strong : 1;
  std::uint64_t is_matrix : 1;
  /// Whether stores (or atomics), and loads, can run between the same two barriers as this access.
  std::uint64_t meets_stores : 1;
  std::uint64_t meets_loads : 1;
  /// `ldmatrix.x1` and `.x2` take addresses from the first 8 or 16 lanes only.
  std::uint64_t log2_idle_share : 2;

  constexpr AccessKind kind() const { return static_cast<AccessKind>(kind_code); }
  constexpr std::uint32_t bytes() const { return 1U << log2_bytes; }
  constexpr std::uint32_t addressing_lanes() const { return 0xffffffffU >> (32 - (32 >> log2_idle_share)); }
};

/// The counter of a generic access, counted from Site::slot.
enum class Route : std::uint8_t { global, shared, local };

/// For a basic block: runs, lanes that were not in them, and runs whose closing branch split the warp (`extra_cost`).
/// For an access: requests, lanes that were not in them, and their cost and ideal cost beyond one each.
/// Counting the excess lets a probe skip the write in the common case.
struct Counter {
  std::uint64_t runs = 0;
  std::uint64_t idle_lanes = 0;
  std::uint64_t extra_cost = 0;
  std::uint64_t extra_ideal = 0;

  constexpr void operator+=(const Counter& other) {
    runs += other.runs;
    idle_lanes += other.idle_lanes;
    extra_cost += other.extra_cost;
    extra_ideal += other.extra_ideal;
  }
};

// clang-format off
enum class FaultKind : std::uint8_t {
  out_of_bounds, misaligned, race, uninitialized_read,
  different_barriers, skipped_barrier, exited_before_barrier, deadlock,
  step_limit, time_limit, failed_assert,
};
// clang-format on

/// No instruction can have two kinds of fault that share a slot.
inline constexpr unsigned fault_slots_per_instruction = 4;
constexpr unsigned fault_slot(std::uint32_t instruction, FaultKind kind) {
  return instruction * fault_slots_per_instruction + static_cast<unsigned>(kind) % fault_slots_per_instruction;
}

/// The first of its kind at one instruction: the one with the lowest block, then thread.
struct Fault {
  /// The complement of block * 1024 + thread, so that zero means none and the first is the largest.
  std::uint64_t rank = 0;
  /// An address, generic unless `space` says otherwise; or an assert's message.
  std::uint64_t address = 0;
  /// For a race, the other access's Stamp; for a barrier, how many threads arrived.
  std::uint64_t detail = 0;
  std::uint32_t lock = 0;
  FaultKind kind = FaultKind::out_of_bounds;
  ptx::Space space = ptx::Space::generic;
};

constexpr std::uint64_t fault_rank(std::uint64_t block, std::uint32_t thread) { return ~(block << 10 | thread); }

/// One warp of the selected block entering a basic block, or making an access.
struct Event {
  /// A basic block's number, or an instruction's if `is_access`.
  std::uint32_t id = 0;
  std::uint32_t mask = 0;
  /// How many barriers the warp has passed.
  std::uint32_t epoch = 0;
  std::uint32_t is_access = 0;
};

/// A warp's accesses are kept in the order of their events.
struct alignas(16) AccessEvent {
  std::uint64_t addresses[32];
  std::uint32_t values[32][4];
  std::uint32_t faulted;
};

/// Shared evenly among the warps of the selected block.
inline constexpr std::uint32_t log_events = 1 << 15;
inline constexpr std::uint32_t log_accesses = 1 << 13;

struct LogCursor {
  std::uint32_t events = 0;
  std::uint32_t accesses = 0;
  std::uint32_t is_full = 0;

  /// Once an event has been left out, so are all later ones.
  constexpr bool has_room(std::uint32_t warps, bool is_access) {
    if (events == log_events / warps || (is_access && accesses == log_accesses / warps)) is_full = 1;
    return is_full == 0;
  }
};

/// One thread's call of `printf`.
struct Print {
  std::uint64_t block;
  std::uint64_t format;
  std::uint32_t thread;
  std::uint32_t epoch;
  std::uint8_t arguments[ptx::print_pack_bytes];
};

inline constexpr std::uint32_t max_prints = 1 << 15;

}  // namespace warpscope::rules
