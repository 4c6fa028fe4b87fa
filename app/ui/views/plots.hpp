#pragma once

#include <implot.h>

#include "ui/kit/gui.hpp"

namespace warpscope::ui {

/// Starts a plain plot in the theme's colours that fills `area`. Where it returns true, call ImPlot::EndPlot.
bool begin_plot(const char* id, Rect area);

/// For axes that show what they are given and do not move.
inline constexpr ImPlotAxisFlags fixed_axis =
    ImPlotAxisFlags_Lock | ImPlotAxisFlags_NoMenus | ImPlotAxisFlags_NoHighlight | ImPlotAxisFlags_NoTickMarks;

}  // namespace warpscope::ui
