#include "cpu/cpu_engine.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <list>
#include <thread>

#include "analysis/program_cache.hpp"
#include "base/error.hpp"
#include "cpu/block_runner.hpp"
#include "cpu/host_regions.hpp"

namespace warpscope::cpu {
namespace {

/// Starting a thread takes about a third of this, so a run that ends sooner is better off with one.
constexpr std::chrono::microseconds worth_threads(60);

u64 value_of(const Constant& constant, const RunInputs& inputs) {
  if (constant.kind == Constant::Kind::literal) return constant.value;
  if (constant.kind == Constant::Kind::special)
    return launch_constant(static_cast<ptx::Special>(constant.value), inputs.program.kernel, inputs.launch);
  const Bytes& parameters = inputs.launch.parameters;
  const unsigned bytes = size_of(constant.type);
  u64 value = 0;
  if (constant.value < parameters.size())
    std::memcpy(&value, &parameters[constant.value], std::min<u64>(bytes, parameters.size() - constant.value));
  const unsigned spare_bits = 64 - 8 * bytes;
  return is_signed(constant.type) ? static_cast<s64>(value << spare_bits) >> spare_bits : value;
}

void spread_constants(Run& run) {
  run.constants.reset(run.kernel.constant_bytes);
  for (const auto& [constant, offset] : run.kernel.constants) {
    std::byte* const place = run.constants.data() + offset;
    const u64 value = value_of(constant, run.inputs);
    if (constant.is_wide)
      reinterpret_cast<Lanes<u64>*>(place)->fill(value);
    else
      reinterpret_cast<Lanes<u32>*>(place)->fill(static_cast<u32>(value));
  }
}

void spread_thread_indices(Run& run) {
  const Dim3& block = run.inputs.launch.block;
  const std::size_t warps = run.inputs.launch.warps_per_block();
  run.thread_values.reset(warps * run.kernel.thread_bytes);
  Dim3 at{0, 0, 0};
  for (u32 thread = 0; thread < warps * warp_size; ++thread) {
    auto& index =
        *reinterpret_cast<ThreadIndex*>(run.thread_values.data() + thread / warp_size * run.kernel.thread_bytes);
    const u32 lane = thread % warp_size;
    index.x[lane] = at.x;
    index.y[lane] = at.y;
    index.z[lane] = at.z;
    index.lane[lane] = lane;
    index.warp[lane] = thread / warp_size;
    index.mask_eq[lane] = lane_bits[lane];
    index.mask_lt[lane] = rules::lanes_below(lane);
    index.mask_le[lane] = index.mask_lt[lane] | lane_bits[lane];
    index.mask_ge[lane] = ~index.mask_lt[lane];
    index.mask_gt[lane] = ~index.mask_le[lane];
    if (++at.x == block.x) at = at.y + 1 == block.y ? Dim3{0, 0, at.z + 1} : Dim3{0, at.y + 1, at.z};
  }
}

void run_prologue(Run& run) {
  Storage scratch;
  scratch.reset(run.kernel.register_bytes);
  for (std::size_t warp = 0; warp < run.inputs.launch.warps_per_block(); ++warp) {
    Context context{.banks = {scratch.data(), run.constants.data(), nullptr,
                              run.thread_values.data() + warp * run.kernel.thread_bytes},
                    .mask = rules::all_lanes};
    for (const Op& op : run.kernel.prologue) op.run(context, op);
  }
}

void merge(Recording& recording, const Worker& worker) {
  for (std::size_t i = 0; i < worker.counters.size(); ++i) recording.counters[i] += worker.counters[i];
  for (std::size_t i = 0; i < recording.bytes_written.size(); ++i)
    recording.bytes_written[i] += worker.bytes_written[ptx::first_buffer_region + i];
  recording.faults.resize(std::max(recording.faults.size(), worker.faults.size()));
  for (std::size_t i = 0; i < worker.faults.size(); ++i)
    if (worker.faults[i].rank > recording.faults[i].rank) recording.faults[i] = worker.faults[i];
  recording.yielded |= worker.yielded;
}

/// Linux often queues a new thread behind the one that made it, for milliseconds, while other cores are idle.
void move_off_this_core(std::jthread& thread) {
  cpu_set_t allowed;
  const int own = sched_getcpu();
  if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(own, &others);
  for (const cpu_set_t& cores : {others, allowed}) pthread_setaffinity_np(thread.native_handle(), sizeof cores, &cores);
}

class CpuEngine : public Engine {
 public:
  explicit CpuEngine(const std::vector<LiveArray>* live_arrays) : live_arrays_(live_arrays) {}

  Profile run(const std::shared_ptr<const Program>& program, const Launch& launch, const RunOptions& options,
              std::stop_token stop) override {
    const DecodedKernel& kernel = kernels_.of(program);
    if (live_arrays_ != nullptr || options.ancestor)
      memory_.extend(system_regions(program->kernel, launch));
    else
      memory_.restore(initial_regions(program->kernel, launch));
    regions_ = memory_.table(live_arrays());

    const auto started = std::chrono::steady_clock::now();
    const RunInputs inputs{*program, kernel.plan, launch, options, live_arrays()};
    Run run{.kernel = kernel,
            .inputs = inputs,
            .regions = regions_,
            .shared_ranges = shared_ranges(program->kernel, launch)};
    prepare(run);
    {
      const std::stop_callback on_cancel(stop, [&] { run.stopped = true; });
      execute(run);
    }
    throw_if_cancelled(stop);
    run.recording.stopped = run.stopped;
    run.recording.milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started).count();

    if (inputs.shows_buffer() && !inputs.keeps_picture()) present(*options.canvas);
    return make_profile(inputs, std::move(run.recording),
                        [&](u64 address, std::span<std::byte> out) { return copy_out(address, out); });
  }

  void read(u32 buffer, u64 offset, std::span<std::byte> out) override {
    if (copy_out(ptx::buffer_address(buffer) + offset, out) != out.size())
      throw InputError("that is outside the buffer");
  }

  void present(Canvas& canvas) override {
    const std::span marks = std::as_bytes(std::span(marks_));
    canvas.upload({regions_[shown_region_], marks.first(marks.size() / 2), marks.last(marks.size() / 2)});
  }

 private:
  std::span<const LiveArray> live_arrays() const {
    return live_arrays_ != nullptr ? std::span(*live_arrays_) : std::span<const LiveArray>();
  }

  void prepare(Run& run) {
    const Launch& launch = run.inputs.launch;
    const RunOptions& options = run.inputs.options;
    spread_constants(run);
    spread_thread_indices(run);
    run_prologue(run);
    run.cores = cores_;
    run.end_block = launch.grid.count();
    run.recording.counters.resize(run.kernel.plan.slots);
    run.recording.bytes_written.resize(launch.buffers.size());
    run.recording.heat.resize(run.inputs.heat_bins());
    if (options.selected_block) {
      run.recording.cursors.resize(launch.warps_per_block());
      run.recording.events = run.events = {events_.get(), rules::log_events};
      run.recording.accesses = run.accesses = {accesses_.get(), rules::log_accesses};
    }
    if (options.only_selected_block) {
      run.next_block = options.selected_block.value_or(0);
      run.end_block = std::min(run.end_block, run.next_block + 1);
    }
    if (run.inputs.shows_buffer()) {
      run.shown_region = shown_region_ = ptx::first_buffer_region + options.shown;
      run.log2_element_bytes = std::countr_zero(size_of(launch.buffers[options.shown].type));
      const std::size_t elements = regions_[run.shown_region].size() >> run.log2_element_bytes;
      if (!options.ancestor) marks_.assign(2 * elements, 0);
      run.writers = std::span(marks_).first(elements);
      run.touches = std::span(marks_).last(elements);
    }
  }

  void execute(Run& run) {
    std::list<Worker> workers;
    const auto add_worker = [&]() -> Worker& {
      if (patterns_.size() == workers.size()) patterns_.push_back(std::make_unique<Patterns>());
      return workers.emplace_back(run, *patterns_[workers.size()]);
    };
    const auto work = [&](Worker& worker) {
      try {
        run_blocks(worker);
      } catch (...) {
        run.stopped = true;
        throw;
      }
    };
    std::list<std::future<void>> tasks;
    std::list<std::jthread> helpers;
    Worker& first = add_worker();
    first.recruit_at = std::chrono::steady_clock::now() + worth_threads;
    first.recruit = [&] {
      while (workers.size() < run.cores && run.next_block < run.end_block && workers.size() < run.end_block) {
        std::packaged_task<void(Worker&)> task(work);
        tasks.push_back(task.get_future());
        move_off_this_core(helpers.emplace_back(std::move(task), std::ref(add_worker())));
      }
    };
    tasks.push_back(std::async(std::launch::deferred, work, std::ref(first)));
    for (const std::future<void>& task : tasks) task.wait();  // The first adds the others.
    for (const Worker& worker : workers)
      for (u32 region = 0; region < ptx::region_count; ++region)
        if (worker.bytes_written[region] != 0) memory_.mark_written(region);
    for (std::future<void>& task : tasks) task.get();

    for (const Worker& worker : workers) merge(run.recording, worker);
  }

  std::size_t copy_out(u64 address, std::span<std::byte> out) const {
    if (regions_.empty()) return 0;
    const u64 number = ptx::region_of(address) < regions_.size() ? ptx::region_of(address) : 0;
    const LiveArray* array = live_array_for(live_arrays(), address);
    const std::span<const std::byte> region = array != nullptr ? array->bytes : regions_[number];
    const u64 offset = address - (array != nullptr ? array->address : ptx::region_base(number));
    const std::size_t count = offset < region.size() ? std::min(out.size(), region.size() - offset) : 0;
    if (count > 0) std::memcpy(out.data(), &region[offset], count);
    return count;
  }

  const std::vector<LiveArray>* live_arrays_;
  unsigned cores_ = usable_cores();
  ProgramCache<DecodedKernel> kernels_;
  HostRegions memory_;
  std::vector<std::unique_ptr<Patterns>> patterns_;
  std::span<const std::span<std::byte>> regions_;
  u32 shown_region_ = 0;
  /// The writers, then the touches.
  std::vector<u32> marks_;
  std::unique_ptr<rules::Event[]> events_ = std::make_unique<rules::Event[]>(rules::log_events);
  std::unique_ptr<rules::AccessEvent[]> accesses_ =
      std::make_unique_for_overwrite<rules::AccessEvent[]>(rules::log_accesses);
};

}  // namespace

unsigned usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

std::unique_ptr<Engine> make_engine() { return std::make_unique<CpuEngine>(nullptr); }

std::unique_ptr<Engine> make_live_engine(const std::vector<LiveArray>& arrays) {
  return std::make_unique<CpuEngine>(&arrays);
}

}  // namespace warpscope::cpu
