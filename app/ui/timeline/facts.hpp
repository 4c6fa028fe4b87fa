#pragma once

#include <map>
#include <string>

#include "timeline/experiment.hpp"
#include "timeline/figure/sheet.hpp"

namespace warpscope::ui {

/// The numbers of TimelinePanel::facts. `experiment` is null for a trace that is not an experiment's.
std::map<std::string, double> timeline_facts(const timeline::Sheet& sheet, const timeline::Experiment* experiment);

}  // namespace warpscope::ui
