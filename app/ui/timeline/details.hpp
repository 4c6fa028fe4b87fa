#pragma once

#include <optional>
#include <string>

#include "timeline/figure/scene.hpp"

namespace warpscope::ui {

/// The causes, which the user can select, beside the facts of the selection or of the whole trace.
void draw_timeline_details(timeline::Scene& scene, const std::optional<timeline::Window>& range);

/// What was run, where, and how much the trace holds.
void draw_trace_facts(const timeline::Sheet& sheet);

/// The names that took most GPU time. Returns the one that the user clicked.
std::optional<std::string> draw_longest_names(const timeline::Sheet& sheet);

}  // namespace warpscope::ui
