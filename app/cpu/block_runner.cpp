#include "cpu/block_runner.hpp"

#include <algorithm>
#include <chrono>
#include <list>
#include <optional>

#include <utility>

#include "analysis/rules/host_warp.hpp"
#include "cpu/warp_runner.hpp"

namespace warpscope::cpu {
namespace {

using rules::FaultKind;
using rules::HostWarp;

/// More than an H100 holds at once.
constexpr std::size_t max_resident_blocks = 8192;
constexpr std::size_t max_resident_bytes = std::size_t{1} << 30;
/// With no thread anywhere doing more than wait for this long, none ever will.
constexpr std::chrono::seconds patience(2);

/// Sizes a block's storage, and returns how many bytes that is.
std::size_t allocate(const Run& run, Block& block) {
  const std::size_t warps = run.inputs.launch.warps_per_block();
  const std::size_t registers = warps * run.kernel.register_bytes;
  const std::size_t local = warps * warp_size * run.inputs.program.kernel.local_bytes;
  const std::size_t shared = shared_bytes(run.shared_ranges);
  block.warps.resize(warps);
  block.registers.reset(registers);
  block.local.reset(local);
  block.shared.reset(shared);
  block.shadow.resize(shared >> run.kernel.plan.log2_shadow_bytes);
  return registers + local + shared + block.shadow.size() * sizeof(rules::Shadow);
}

void start(const Run& run, Block& block, u64 number) {
  const Launch& launch = run.inputs.launch;
  const Dim3 index = launch.grid.at(number);
  block.number = number;
  block.is_logged = run.inputs.options.selected_block == number;
  block.index.x.fill(index.x);
  block.index.y.fill(index.y);
  block.index.z.fill(index.z);
  block.exit_mark = 0;
  block.arrivals = {};
  block.unwritten = block.shadow.size();
  std::fill_n(block.shared.data(), shared_bytes(run.shared_ranges), std::byte{});
  std::ranges::fill(block.shadow, rules::Shadow{});
  const u64 step_limit = run.inputs.steps_per_warp();
  for (u32 i = 0; i < block.warps.size(); ++i) {
    Warp& warp = block.warps[i];
    warp.index = i;
    warp.alive = rules::all_lanes >> (warp_size - std::min<u64>(warp_size, launch.block.count() - i * warp_size));
    warp.runnable.push_back({0, warp.alive});
    warp.steps = warp.steps_at_back_edge = warp.slept_ns = 0;
    warp.step_limit = step_limit;
    warp.heat = {};
    warp.clocks.fill(rules::Clock::start);
    warp.last_stores.fill(0);
  }
}

/// Adds up the heat of warps in a row that share a bin, since other threads may be adding to it or its neighbours.
class HeatSum {
 public:
  explicit HeatSum(Run& run) : bins_(run.recording.heat), shift_(std::countr_zero(run.inputs.warps_per_bin())) {}
  HeatSum(const HeatSum&) = delete;
  HeatSum& operator=(const HeatSum&) = delete;
  ~HeatSum() { flush(); }

  void add(const Block& block) {
    for (const Warp& warp : block.warps) {
      const u64 bin = (block.number * block.warps.size() + warp.index) >> shift_;
      if (bin != bin_) flush();
      bin_ = bin;
      for (const auto field : fields) sum_.*field += warp.heat.*field;
    }
  }

 private:
  static constexpr std::array fields{&HeatBin::instructions, &HeatBin::lane_instructions, &HeatBin::divergent_branches};

  void flush() {
    for (const auto field : fields)
      if (const auto amount = std::exchange(sum_.*field, 0); amount != 0)
        std::atomic_ref(bins_[bin_].*field).fetch_add(amount, std::memory_order_relaxed);
  }

  std::span<HeatBin> bins_;
  int shift_;
  u64 bin_ = 0;
  HeatBin sum_;
};

/// The block numbers that one thread has claimed. Neighbours share lines of memory, so it claims several in a row.
class Claim {
 public:
  std::optional<u64> next(Run& run) {
    if (next_ == end_) {
      const u64 left = run.end_block - std::min(run.end_block, run.next_block.load(std::memory_order_relaxed));
      const u64 count = std::clamp<u64>(left / (8 * run.cores), 1, 32);
      next_ = std::min(run.end_block, run.next_block.fetch_add(count, std::memory_order_relaxed));
      end_ = std::min(run.end_block, next_ + count);
    }
    return next_ < end_ ? std::optional(next_++) : std::nullopt;
  }

 private:
  u64 next_ = 0;
  u64 end_ = 0;
};

class BlockRunner {
 public:
  enum class Outcome : u8 { finished, advanced, waited };

  BlockRunner(Context& context, Block& block)
      : context_(context), block_(block), run_(context.worker->run), kernel_(run_.kernel) {
    context.block = &block;
    context.worker->busy_since_s.reset();
  }

  /// Runs until the block ends or one of its loops gives way.
  Outcome run() {
    const u64 steps_before = steps();
    for (;;) {
      bool gave_way = false;
      bool moved = false;
      context_.worker->consider_recruiting();
      for (Warp& warp : block_.warps) {
        if (warp.runnable.empty()) continue;
        moved = true;
        select_warp(context_, warp);
        run_warp(context_);
        if (run_.stopped.load(std::memory_order_relaxed)) return Outcome::finished;
        if (!warp.yielded.empty()) {
          gave_way = true;
          std::swap(warp.runnable, warp.yielded);
        }
        if (warp.runnable.empty() && warp.at_exchange.empty() && !warp.at_barrier.empty()) arrive(warp);
      }
      if (std::ranges::all_of(block_.warps, [](const Warp& warp) { return warp.alive == 0; })) return Outcome::finished;
      if (std::ranges::all_of(block_.warps, [&](const Warp& warp) {
            return warp.alive == 0 || (warp.is_waiting && !barrier_at(warp.at_barrier.back()).threads);
          }))
        run_fastest<&release_all>(this);

      else if (!moved)
        return deadlock();
      if (gave_way) return steps() > steps_before ? Outcome::advanced : Outcome::waited;
    }
  }

 private:
  /// Up to each warp's last back edge: the rest of a round may yet turn out to be waiting.
  u64 steps() const {
    u64 sum = 0;
    for (const Warp& warp : block_.warps) sum += warp.steps_at_back_edge + warp_size - rules::count_lanes(warp.alive);
    return sum;
  }

  const DecodedBarrier& barrier_at(Path path) const { return kernel_.barriers[kernel_.blocks[path.block].detail]; }

  void report(const Warp& warp, Path path, rules::Fault fault) {
    context_.worker->report(block_, warp.thread(rules::first_lane(path.mask)),
                            kernel_.blocks[path.block].last_instruction, fault);
  }

  static void release(Warp& warp) {
    // All its lanes are there, in the order in which they are to run.
    for (Path& path : warp.at_barrier) ++path.block;
    std::swap(warp.runnable, warp.at_barrier);
    warp.is_waiting = false;
  }

  u32 operand(const Warp& warp, Ref ref) const {
    return context_.at<u32>(ref)[rules::first_lane(warp.at_barrier.back().mask)];
  }

  /// All of the warp's lanes are at barriers. One for a part of the block counts whole warps.
  void arrive(Warp& warp) {
    warp.is_waiting = true;
    const DecodedBarrier& barrier = barrier_at(warp.at_barrier.back());
    if (!barrier.threads) return;
    const u32 id = operand(warp, barrier.id) % block_.arrivals.size();
    const bool is_complete = (block_.arrivals[id] += warp_size) >= operand(warp, *barrier.threads);
    if (!barrier.waits) release(warp);
    if (!is_complete) return;
    block_.arrivals[id] = 0;
    for (Warp& other : block_.warps) {
      if (!other.is_waiting) continue;
      select_warp(context_, other);
      const DecodedBarrier& own = barrier_at(other.at_barrier.back());
      if (own.threads && operand(other, own.id) % block_.arrivals.size() == id) release(other);
    }
  }

  static void release_all(BlockRunner* self) { self->release_block(); }

  void release_block() {
    using Vote = DecodedBarrier::Vote;
    u32 arrived = 0;
    u32 votes = 0;
    u32 lowest = ~0U;
    u32 highest = 0;
    const auto for_each_path = [&](auto f) {
      for (Warp& warp : block_.warps)
        for (const Path path : warp.at_barrier) f(warp, path);
    };
    const auto at = [&](Warp& warp, Ref ref) {
      select_warp(context_, warp);
      return context_.at<u32>(ref);
    };
    for_each_path([&](Warp& warp, Path path) {
      arrived += rules::count_lanes(path.mask);
      lowest = std::min(lowest, path.block);
      highest = std::max(highest, path.block);
      if (barrier_at(path).kind != Vote::none)
        votes += rules::count_lanes(path.mask & *at(warp, barrier_at(path).vote));
    });
    const bool is_plain =
        lowest == highest && arrived == run_.inputs.launch.block.count() && barrier_at({lowest}).kind == Vote::none;
    if (!is_plain)
      for_each_path([&](Warp& warp, Path path) {
        const DecodedBarrier& barrier = barrier_at(path);
        if (lowest != highest)
          report(warp, path, {.kind = FaultKind::different_barriers});
        else if (arrived < run_.inputs.launch.block.count())
          context_.worker->report(
              block_, rules::thread_of_exit(block_.exit_mark), kernel_.blocks[path.block].last_instruction,
              {.detail = arrived, .kind = rules::absence_from_barrier(block_.exit_mark, path.block)});
        if (barrier.kind == Vote::count)
          commit(at(warp, barrier.result), HostWarp::each([&](unsigned) { return votes; }), path.mask);
        else if (barrier.kind != Vote::none)
          commit(*at(warp, barrier.result), -u32{barrier.kind == Vote::all ? votes == arrived : votes != 0}, path.mask);
      });
    for (Warp& warp : block_.warps) {
      warp.clocks.fill(rules::Clock::after_barrier(warp.clocks[0]));
      release(warp);
    }
  }

  Outcome deadlock() {
    for (const Warp& warp : block_.warps) {
      for (const Path path : warp.at_exchange) report(warp, path, {.kind = FaultKind::deadlock});
      if (warp.is_waiting && barrier_at(warp.at_barrier.back()).threads)
        report(warp, warp.at_barrier.back(), {.kind = FaultKind::deadlock});
    }
    run_.stopped = true;
    return Outcome::finished;
  }

  Context& context_;
  Block& block_;
  Run& run_;
  const DecodedKernel& kernel_;
};

void give_up(Worker& worker, const std::list<Block>& blocks) {
  for (const Block& block : blocks)
    for (const Warp& warp : block.warps)
      if (!warp.runnable.empty() && warp.last_back_edge != 0)
        worker.report(block, warp.thread(rules::first_lane(warp.runnable.back().mask)), warp.last_back_edge,
                      {.kind = FaultKind::time_limit});
  worker.run.stopped = true;
}

}  // namespace

void run_blocks(Worker& worker) {
  Run& run = worker.run;
  Context context{.worker = &worker};
  std::list<Block> resident;
  std::list<Block> spare;
  Claim claim;
  HeatSum heat(run);
  std::size_t bytes = 0;
  const auto take_block = [&] {
    if (spare.empty() && (resident.size() == max_resident_blocks || bytes > max_resident_bytes)) return false;
    const std::optional<u64> number = claim.next(run);
    if (!number) return false;
    if (spare.empty()) bytes += allocate(run, spare.emplace_back());
    resident.splice(resident.end(), spare, spare.begin());
    start(run, resident.back(), *number);
    if (std::atomic<float>* progress = run.inputs.options.progress; progress != nullptr && *number % 16 == 0)
      progress->store(static_cast<float>(*number) / static_cast<float>(run.end_block), std::memory_order_relaxed);
    return true;
  };

  u64 last_pulse = ~0ULL;
  auto last_pulse_at = std::chrono::steady_clock::now();
  while (!run.stopped && (!resident.empty() || take_block())) {
    bool advanced = false;
    for (auto block = resident.begin(); block != resident.end();) {
      const BlockRunner::Outcome outcome = BlockRunner(context, *block).run();
      advanced |= outcome != BlockRunner::Outcome::waited;
      if (outcome == BlockRunner::Outcome::finished) heat.add(*block);
      if (const auto done = block++; outcome == BlockRunner::Outcome::finished)
        spare.splice(spare.begin(), resident, done);
    }
    if (advanced && !resident.empty()) run.heartbeat.fetch_add(1, std::memory_order_relaxed);
    if (advanced) continue;

    // Doubling keeps the rounds over a grid of waiting blocks few.
    for (std::size_t more = resident.size(); more > 0 && take_block();) --more;
    const u64 pulse = run.heartbeat + std::min<u64>(run.next_block, run.end_block);
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(last_pulse, pulse) != pulse) last_pulse_at = now;
    if (now - last_pulse_at > patience) give_up(worker, resident);
  }
}

}  // namespace warpscope::cpu
