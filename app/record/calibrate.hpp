#pragma once

#include "record/plan_runner.hpp"
#include "timeline/timing.hpp"

namespace warpscope::record {

/// Measures the runner's first GPU with small experiments, in a few seconds. The id is left empty.
timeline::TimingProfile calibrate(PlanRunner& runner);

}  // namespace warpscope::record
