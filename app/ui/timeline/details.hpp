#pragma once

#include <optional>

#include "timeline/figure/scene.hpp"

namespace warpscope::ui {

/// The causes, which the user can select, beside the facts of the selection or of the whole trace.
void draw_timeline_details(timeline::Scene& scene, const std::optional<timeline::Window>& range);

}  // namespace warpscope::ui
