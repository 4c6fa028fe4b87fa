#include "record/pinned_speed.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "record/plan_runner.hpp"
#include "timeline/experiment.hpp"
#include "timeline/timing.hpp"

namespace warpscope::record {

using namespace timeline;

void PinnedSpeed::add_to(Trace& trace, const std::stop_token& stop) {
  if (!has_large_copy(trace, HostMemory::pageable) || has_large_copy(trace, HostMemory::pinned)) return;
  const std::string& name = trace.devices.at(0).name;
  const std::vector<gpu::Gpu>& gpus = gpu::survey().gpus;
  const auto gpu = std::ranges::find(gpus, name, [](const gpu::Gpu& each) { return each.limits.name; });
  if (gpu == gpus.end() || timing_for(name)) return;

  if (!in_and_out_) {
    PlanRunner runner({*gpu}, PlanRunner::Clock::cuda_events);
    const auto mb_per_s = [&](Experiment::Copies direction) {
      const Trace copy = runner.run(make_plan({.streams = 1, .mib = 16, .kernels = 0, .copies = direction}), stop);
      return 1000 * copy.work_of(0).bytes / std::max<std::uint64_t>(gpu_span(copy).duration_ns(), 1);
    };
    try {
      in_and_out_ = {mb_per_s(Experiment::Copies::in), mb_per_s(Experiment::Copies::out)};
    } catch (const std::runtime_error&) {
      return throw_if_cancelled(stop);
    }
  }
  std::tie(trace.pinned_in_mb_per_s, trace.pinned_out_mb_per_s) = *in_and_out_;
}

}  // namespace warpscope::record
