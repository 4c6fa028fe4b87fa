#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "analyzer/request.hpp"
#include "timeline/experiment.hpp"

namespace warpscope {
class Analyzer;
}

namespace warpscope::record {

class OpenKernel;
class PlanRunner;

struct KernelRequest {
  SourceRequest source;
  LaunchRequest launch;

  friend bool operator==(const KernelRequest&, const KernelRequest&) = default;
};

struct ExperimentRequest {
  timeline::Experiment experiment;
  /// For work=open-kernel.
  std::optional<KernelRequest> kernel;
  /// A timing profile to predict with; empty to measure where there is a GPU.
  std::string predict;
  /// Times with CUDA events even where CUPTI works.
  bool cuda_events = false;

  friend bool operator==(const ExperimentRequest&, const ExperimentRequest&) = default;
};

/// The one path from an experiment to a Trace, for the window and the command line. It starts CUDA only when first
/// asked to measure, and keeps its buffers and the last kernel. Use it from one thread.
class Laboratory {
 public:
  Laboratory();
  ~Laboratory();

  /// Measured where it can run here. Otherwise predicted, with a note on why where there is a GPU.
  /// Throws InputError, gpu::CudaError or Cancelled.
  timeline::Trace run(const ExperimentRequest& request, const std::stop_token& stop = {});

  /// The last run's plan, predicted for this machine's GPU, or for the default one if it has no profile.
  timeline::Trace predict_last() const;

  /// Has the next run look at the kernel's files again.
  void forget_kernel();

 private:
  const OpenKernel& open_kernel(const ExperimentRequest& request, bool measure, const std::stop_token& stop);

  timeline::Plan plan_;
  std::unique_ptr<PlanRunner> runner_;
  std::unique_ptr<Analyzer> analyzer_;
  std::unique_ptr<OpenKernel> kernel_;
  /// What the runner and the kernel were made for.
  ExperimentRequest runner_request_, kernel_request_;
};

}  // namespace warpscope::record
