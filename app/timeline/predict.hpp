#pragma once

#include "timeline/plan.hpp"
#include "timeline/timing.hpp"

namespace warpscope::timeline {

/// Plays the plan against a model of as many such devices as it uses.
Trace predict(const Plan& plan, const TimingProfile& profile);

}  // namespace warpscope::timeline
