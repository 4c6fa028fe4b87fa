#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "timeline/plan.hpp"

namespace warpscope::record {

class PlanRunner;

/// The one path from a Plan to a Trace, for the window and the command line. It starts CUDA only when first asked to
/// measure. Use it from one thread.
class Laboratory {
 public:
  /// `cuda_events` times with events even where CUPTI works.
  explicit Laboratory(bool cuda_events = false);
  ~Laboratory();

  /// Measured where the plan can run here. Otherwise predicted, with a note on why where there is a GPU.
  timeline::Trace measure_or_predict(const timeline::Plan& plan, const std::stop_token& stop = {});

  /// The prediction for the device on which a trace was measured, or for the default one if it has no profile.
  static timeline::Trace predict_like(const timeline::Plan& plan, const std::string& device_name);

 private:
  bool cuda_events_;
  std::unique_ptr<PlanRunner> runner_;
};

}  // namespace warpscope::record
