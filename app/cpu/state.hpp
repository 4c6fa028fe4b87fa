#pragma once

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "analysis/recording.hpp"
#include "analysis/rules/races.hpp"
#include "cpu/decoded_kernel.hpp"
#include "cpu/pattern.hpp"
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
  /// Bank::thread_index, for each warp of a block in turn.
  Storage thread_values;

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

  /// The most workers that it may have.
  u64 cores = 1;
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

/// A LoadGroup of the basic block that is running.
struct OpenGroup {
  Spread spread;
  /// The first lane's place at offset `lowest`. Null where the loads must be checked one by one.
  const std::byte* base = nullptr;
  s32 lowest = 0;
};

/// One thread of the engine.
struct Worker {
  Worker(Run& shared_run, Patterns& own_patterns)
      : run(shared_run),
        counters(run.kernel.plan.slots),
        bytes_written(ptx::region_count),
        patterns(own_patterns),
        groups(run.kernel.plan.most_groups_in_block) {}

  /// Starts the other workers once the run has proved long enough to be worth it.
  void consider_recruiting() {
    if (recruit && std::chrono::steady_clock::now() > recruit_at) std::exchange(recruit, nullptr)();
  }
  void report(const Block& block, u32 thread, u32 instruction, rules::Fault fault);
  /// Adds an event to the selected block's log, and says whether there was room.
  bool log(const Warp& warp, u32 id, u32 mask, bool is_access);

  Run& run;
  std::vector<rules::Counter> counters;
  std::vector<rules::Fault> faults;
  std::vector<u64> bytes_written;
  Patterns& patterns;
  std::vector<OpenGroup> groups;
  /// Set in the first worker only.
  std::function<void()> recruit;
  std::chrono::steady_clock::time_point recruit_at;
  bool yielded = false;
  /// This thread's processor time when its current block was first seen to be slow.
  std::optional<double> busy_since_s;
};

}  // namespace warpscope::cpu
