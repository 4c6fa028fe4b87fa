#pragma once

#include <string>

#include "ui/timeline/chart_view.hpp"

namespace warpscope::ui {

/// The row above the chart, for a scene that has a sheet: where the times come from, how they are shown, and the
/// search.
void draw_timeline_toolbar(timeline::Scene& scene, ChartView& chart, std::string& search, bool is_busy);

}  // namespace warpscope::ui
