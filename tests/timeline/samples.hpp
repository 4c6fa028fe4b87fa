#pragma once

#include <cmath>
#include <random>

#include "base/error.hpp"
#include "base/paths.hpp"
#include "timeline/experiment.hpp"
#include "timeline/explain.hpp"
#include "timeline/predict.hpp"

namespace warpscope::timeline {

inline std::filesystem::path sample_trace(const std::string& name) { return data_dir() / "tests/data/traces" / name; }

inline double ms(std::int64_t ns) { return static_cast<double>(ns) / 1e6; }
inline double total_ms(const Trace& trace) { return ms(gpu_span(trace).duration_ns()); }

inline const TimingProfile& h100() {
  static const TimingProfile profile = load_timing("h100");
  return profile;
}

/// An H100's SMs with no delays, where any copy takes 1 ms a MiB: answers on it follow from arithmetic.
inline TimingProfile ideal_device() {
  const CopyCurve curve{{{1, 1000.0 / (1 << 20)}}};
  TimingProfile profile{"ideal", h100().device, curve, curve, curve, curve, curve, curve};
  profile.device.name = "Ideal";
  return profile;
}

inline Trace on_ideal_device(const Experiment& experiment) { return predict(make_plan(experiment), ideal_device()); }

/// Any valid settings, small enough to be quick.
inline Experiment random_experiment(std::mt19937& random) {
  for (;;) {
    Experiment experiment;
    for (const Parameter& parameter : parameters()) {
      const double most = parameter.name == "kernels" || parameter.name == "chunks" ? 6 : parameter.slider_maximum;
      if (random() % 3 == 0)
        parameter.set(experiment, std::round(std::uniform_real_distribution(parameter.minimum, most)(random)));
    }
    try {
      make_plan(experiment);
      return experiment;
    } catch (const InputError&) {
      continue;
    }
  }
}

}  // namespace warpscope::timeline
