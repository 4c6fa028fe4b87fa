#pragma once

#include <vector>

#include "channel/job.hpp"
#include "channel/journal.hpp"

namespace warpscope::record {

/// The predicted timeline of what the CPU runtime wrote in a run's journals.
timeline::Trace predict_run(const std::vector<std::vector<channel::Entry>>& journals, const channel::Job& job);

}  // namespace warpscope::record
