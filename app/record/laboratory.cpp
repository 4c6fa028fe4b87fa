#include "record/laboratory.hpp"

#include "base/error.hpp"
#include "record/open_kernel.hpp"
#include "record/pinned_speed.hpp"
#include "record/plan_runner.hpp"
#include "timeline/predict.hpp"

namespace warpscope::record {

using namespace timeline;

namespace {

TimingProfile profile_for(const ExperimentRequest& request) {
  return load_timing(request.predict.empty() ? default_timing : request.predict);
}

}  // namespace

Laboratory::Laboratory() = default;
Laboratory::~Laboratory() = default;

void Laboratory::forget_kernel() { kernel_.reset(); }

const OpenKernel& Laboratory::open_kernel(const ExperimentRequest& request, bool measure, const std::stop_token& stop) {
  if (!request.kernel) throw InputError("work=open-kernel needs a kernel: open a .cu file or a lesson that has one");
  if (kernel_ && kernel_request_.kernel == request.kernel && kernel_request_.predict == request.predict)
    return *kernel_;
  if (!analyzer_) analyzer_ = std::make_unique<Analyzer>(EngineChoice::automatic);
  const Analysis analysis = analyzer_->analyze(
      {.source = request.kernel->source, .launch = request.kernel->launch, .want_listing = false}, stop);
  kernel_ = std::make_unique<OpenKernel>(analysis, measure ? &gpu::survey().gpus.front() : nullptr,
                                         profile_for(request), stop);
  kernel_request_ = request;
  return *kernel_;
}

Trace Laboratory::run(const ExperimentRequest& request, const std::stop_token& stop) {
  const bool measure = request.predict.empty() && !gpu::survey().gpus.empty();
  Experiment experiment = request.experiment;
  if (experiment.work == Experiment::Kernel::open_kernel)
    experiment.user_kernel = open_kernel(request, measure, stop).facts();
  plan_ = make_plan(experiment);
  if (!measure) return predict(plan_, profile_for(request));

  if (!runner_ || runner_request_.cuda_events != request.cuda_events)
    runner_ = std::make_unique<PlanRunner>(
        gpu::survey().gpus, request.cuda_events ? PlanRunner::Clock::cuda_events : PlanRunner::Clock::best);
  runner_request_ = request;
  if (const std::string obstacle = runner_->obstacle(plan_); !obstacle.empty()) {
    Trace trace = predict_last();
    trace.notes.insert(trace.notes.begin(), fmt::format("This was not run, because {}.", obstacle));
    return trace;
  }
  Trace trace =
      experiment.user_kernel ? kernel_->run(experiment, request.cuda_events, stop) : runner_->run(plan_, stop);
  add_pinned_speed(trace, stop);
  return trace;
}

Trace Laboratory::predict_last() const {
  const std::string& device = gpu::survey().gpus.at(0).limits.name;
  const std::optional<TimingProfile> own = timing_for(device);
  Trace trace = predict(plan_, own ? *own : load_timing(default_timing));
  if (!own) trace.notes.push_back(fmt::format("`warpscope calibrate` makes a profile of the {}.", device));
  return trace;
}

}  // namespace warpscope::record
