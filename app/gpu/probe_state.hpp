#pragma once

#include <cstddef>
#include <cstdint>

#include "analysis/heat_bin.hpp"
#include "analysis/rules/records.hpp"
#include "ptx/address_space.hpp"

/// What the GPU engine and its probes (kernels/probes) tell each other.
namespace warpscope::gpu {

enum class StopReason : std::uint32_t { none, fault, cancelled, timed_out };

/// In device memory, zero at the start of a run. The host sets `stop` while kernels run.
struct RunStatus {
  StopReason stop;
  std::uint32_t has_faults;
  std::uint32_t yielded;
  std::uint32_t prints;
  rules::LogCursor cursors[32];
};

/// For each block of a slice, zero at its start. The block's rules::Shadow follows.
struct alignas(16) BlockScratch {
  std::uint32_t exit_mark;
  /// The barrier that one of the threads has come to.
  std::uint32_t barrier;
  std::uint32_t arrivals[16];
  std::uint32_t releases[16];
};

struct alignas(8) SharedExtent {
  std::uint32_t begin;
  std::uint32_t bytes;
};

struct Region {
  std::byte* data;
  std::uint64_t bytes;
};

inline constexpr std::uint32_t spare_row_bytes = 16;

/// In constant memory, under this name. The kernel's parameters follow.
inline constexpr const char* run_symbol = "run";

struct alignas(16) RunConstants {
  /// A long grid runs in slices. Each is a one-dimensional launch of whole warps, whatever the user's shape.
  std::uint64_t first_block;
  std::uint64_t selected_block;
  std::uint64_t steps_per_warp;
  std::uint32_t threads;
  std::uint32_t warps_per_block;
  /// By ptx::Special, for those that launch_constant knows.
  std::uint32_t specials[32];

  RunStatus* status;
  /// Several copies, a power of two, so that blocks seldom add to the same address. Each holds the plan's slots and
  /// then one for each buffer, whose `runs` counts the bytes written.
  rules::Counter* counters;
  std::uint32_t counter_copies;
  std::uint32_t counters_per_copy;
  std::uint32_t first_buffer_slot;
  std::uint32_t log2_warps_per_bin;
  HeatBin* heat;
  rules::Fault* faults;
  rules::Print* prints;
  rules::Event* events;
  rules::AccessEvent* accesses;

  /// Where null, a block keeps its scratch in its own shared memory, after `spare_row`, and clears it itself.
  std::byte* scratch;
  std::uint32_t scratch_bytes_per_block;
  std::uint32_t local_bytes;

  /// The buffer on show; region 0 where there is none.
  std::uint32_t shown_region;
  std::uint32_t log2_element_bytes;
  std::uint32_t counts_reads;
  /// RunOptions::ancestor, or zero.
  std::uint32_t ancestor;
  std::uint64_t elements;
  std::uint32_t* writers;
  std::uint32_t* touches;

  /// Shared memory has one more row here, for the lanes of `ldmatrix` whose address is bad.
  std::uint32_t spare_row;
  /// The last entry stands for no array.
  SharedExtent shared_arrays[ptx::shared_array_limit + 1];
  Region regions[ptx::region_count];
};

/// What `back_edge` tells the warp to do.
enum class Round : std::uint32_t { go, give_way, stop };

}  // namespace warpscope::gpu
