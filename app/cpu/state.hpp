#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "analysis/recording.hpp"
#include "analysis/rules/races.hpp"
#include "cpu/decoded_kernel.hpp"
#include "ptx/address_space.hpp"

/// What a running launch consists of, from the whole run down to one warp.
namespace warpscope::cpu {

/// Bytes aligned for vectors. Pages of a large one cost nothing until they are used.
class Storage {
 public:
  /// Gives it this many zeros.
  void reset(std::size_t bytes);
  std::byte* data() { return data_; }

 private:
  std::unique_ptr<void, void (*)(void*)> memory_{nullptr, std::free};
  std::byte* data_ = nullptr;
};

/// Shared by all workers.
struct Run {
  const DecodedKernel& kernel;
  const RunInputs& inputs;
  /// By region. Those that do not exist are empty.
  std::span<const std::span<std::byte>> regions;
  std::vector<SharedRange> shared_ranges;
  Storage constants;
  std::vector<ThreadIndex> thread_indices;

  /// The buffer on show; region 0 where there is none.
  u32 shown_region = 0;
  unsigned log2_element_bytes = 0;
  std::span<u32> writers;
  std::span<u32> touches;

  std::span<rules::Event> events;
  std::span<rules::AccessEvent> accesses;
  /// Heat and the log's cursors are written in place; the rest under the mutex.
  Recording recording;
  std::mutex mutex;

  u64 end_block = 0;
  alignas(64) std::atomic<u64> next_block = 0;
  /// Changes whenever any worker does more than wait.
  std::atomic<u64> heartbeat = 0;
  alignas(64) std::atomic<bool> stopped = false;
};

/// Lanes of a warp that are at the start of the same basic block or, if they wait, at its end.
struct Path {
  u32 block = 0;
  u32 mask = 0;
};

struct Warp {
  u32 index = 0;
  u32 alive = 0;
  /// The lowest block last.
  std::vector<Path> runnable;
  std::vector<Path> yielded;
  std::vector<Path> at_exchange;
  std::vector<Path> at_barrier;
  /// All its lanes have arrived at a barrier.
  bool is_waiting = false;

  /// Instructions that count towards the step limit: rounds of a loop that only waits do not.
  u64 steps = 0;
  u64 step_limit = 0;
  u64 steps_at_back_edge = 0;
  u64 slept_ns = 0;
  u32 last_back_edge = 0;
  HeatBin heat;
  Lanes<u32> clocks{};
  Lanes<u32> last_stores{};

  u32 thread(unsigned lane) const { return index * warp_size + lane; }
};

struct Block {
  u64 number = 0;
  bool is_logged = false;
  BlockIndex index;
  std::vector<Warp> warps;
  Storage registers;
  Storage shared;
  Storage local;
  std::vector<rules::Shadow> shadow;
  /// Pieces of shadow that nobody has written. Once there is none, most loads need no check.
  std::size_t unwritten = 0;
  u32 exit_mark = 0;
  /// Threads that have arrived at each of the barriers for a part of the block.
  std::array<u32, 16> arrivals{};
};

/// The shape of a request: its lanes' addresses relative to the first. Shapes recur all over a grid, so whatever
/// follows from the shape alone is worked out once.
struct alignas(64) Pattern {
  Lanes<s32> deltas{};
  u32 mask = 0;
  u32 kind = 0;
  s32 lowest = 0;
  s32 highest = 0;
  bool is_aligned = false;
  bool is_dense = false;
  /// By where the first lane is in its sector; `actual` is 0 until known.
  struct Cost {
    u8 actual;
    u8 ideal;
  };
  std::array<Cost, 32> costs{};
};

/// One thread of the engine.
struct Worker {
  explicit Worker(Run& shared_run)
      : run(shared_run), counters(run.kernel.plan.slots), bytes_written(ptx::region_count) {}

  void report(const Block& block, u32 thread, u32 instruction, rules::Fault fault);
  /// Adds an event to the selected block's log, and says whether there was room.
  bool log(const Warp& warp, u32 id, u32 mask, bool is_access);

  Run& run;
  std::vector<rules::Counter> counters;
  std::vector<rules::Fault> faults;
  std::vector<u64> bytes_written;
  std::vector<Pattern> patterns{256};
  bool yielded = false;
  /// This thread's processor time when its current block was first seen to be slow.
  std::optional<double> busy_since_s;
};

}  // namespace warpscope::cpu
