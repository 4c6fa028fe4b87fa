#pragma once

#include <memory>
#include <stop_token>

#include "gpu/devices.hpp"
#include "timeline/plan.hpp"

namespace warpscope::record {

struct KernelHooks;

/// Why CUPTI cannot trace this process; empty where it can.
std::string tracing_refusal();

/// Really runs Plans, in this process. A kernel is one that holds its SMs for the stated time, unless it is the user's.
/// It keeps its buffers from run to run. Use it from one thread.
class PlanRunner {
 public:
  enum class Clock : std::uint8_t { best, cuda_events };

  /// A plan's device 0 is the first of these.
  explicit PlanRunner(std::vector<gpu::Gpu> gpus, Clock clock = Clock::best);
  ~PlanRunner();

  const gpu::Gpu& first_gpu() const;

  /// Why this plan cannot run here, or nothing where it can.
  std::string obstacle(const timeline::Plan& plan) const;

  /// The median of a few runs, fewer where they are long, after one that warms up. Times come from CUPTI, or from CUDA
  /// events where tracing is refused. Throws InputError, gpu::CudaError or Cancelled.
  timeline::Trace run(const timeline::Plan& plan, const std::stop_token& stop = {},
                      const KernelHooks* user_kernel = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpscope::record
