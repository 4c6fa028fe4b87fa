#include "record/pinned_speed.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "record/plan_runner.hpp"
#include "timeline/experiment.hpp"
#include "timeline/timing.hpp"

namespace warpscope::record {

using namespace timeline;

void add_pinned_speed(Trace& trace, const std::stop_token& stop) {
  if (!has_large_copy(trace, HostMemory::pageable) || has_large_copy(trace, HostMemory::pinned)) return;
  const std::string& name = trace.devices.at(0).name;
  const std::vector<gpu::Gpu>& gpus = gpu::survey().gpus;
  const auto gpu = std::ranges::find(gpus, name, [](const gpu::Gpu& each) { return each.limits.name; });
  if (gpu == gpus.end() || timing_for(name)) return;

  static std::mutex mutex;
  static std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> in_and_out;
  const std::scoped_lock lock(mutex);
  if (!in_and_out.contains(name)) {
    PlanRunner runner({*gpu}, PlanRunner::Clock::cuda_events);
    const auto mb_per_s = [&](Experiment::Copies direction) {
      const Trace copy = runner.run(make_plan({.streams = 1, .mib = 16, .kernels = 0, .copies = direction}), stop);
      return 1000 * copy.work_of(0).bytes / std::max<std::uint64_t>(gpu_span(copy).duration_ns(), 1);
    };
    try {
      in_and_out.try_emplace(name, mb_per_s(Experiment::Copies::in), mb_per_s(Experiment::Copies::out));
    } catch (const std::runtime_error&) {
      return throw_if_cancelled(stop);
    }
  }
  std::tie(trace.pinned_in_mb_per_s, trace.pinned_out_mb_per_s) = in_and_out.at(name);
}

}  // namespace warpscope::record
