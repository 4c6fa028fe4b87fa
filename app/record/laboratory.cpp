#include "record/laboratory.hpp"

#include <fmt/format.h>

#include "record/plan_runner.hpp"
#include "timeline/predict.hpp"

namespace warpscope::record {

using namespace timeline;

Laboratory::Laboratory(bool cuda_events) : cuda_events_(cuda_events) {}
Laboratory::~Laboratory() = default;

Trace Laboratory::measure_or_predict(const Plan& plan, const std::stop_token& stop) {
  const std::vector<gpu::Gpu>& gpus = gpu::survey().gpus;
  if (gpus.empty()) return predict(plan, load_timing(default_timing));
  if (!runner_)
    runner_ =
        std::make_unique<PlanRunner>(gpus, cuda_events_ ? PlanRunner::Clock::cuda_events : PlanRunner::Clock::best);
  const std::string obstacle = runner_->obstacle(plan);
  if (obstacle.empty()) return runner_->run(plan, stop);
  Trace trace = predict_like(plan, gpus.front().limits.name);
  trace.notes.push_back(fmt::format("This was not run, because {}.", obstacle));
  return trace;
}

Trace Laboratory::predict_like(const Plan& plan, const std::string& device_name) {
  const std::optional<TimingProfile> own = timing_for(device_name);
  Trace trace = predict(plan, own ? *own : load_timing(default_timing));
  if (!own) trace.notes.push_back(fmt::format("`warpscope calibrate` makes a profile of the {}.", device_name));
  return trace;
}

}  // namespace warpscope::record
