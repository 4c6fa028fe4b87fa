#pragma once

#include <string>

#include "timeline/figure/chart.hpp"

namespace warpscope::timeline {

/// A figure that stands alone: title, parameters, device, whether it is measured, the chart, a legend and the causes.
Drawing draw_page(const Scene& scene, const DrawingStyle& style, float width, float height);

/// The drawing with real text, and each item's full name in a `<title>`.
std::string to_svg(const Drawing& drawing, const Scene& scene, const DrawingStyle& style, float width, float height);

}  // namespace warpscope::timeline
