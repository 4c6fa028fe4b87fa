#pragma once

#include <string>
#include <vector>

#include "render/painter.hpp"
#include "ui/views/scene.hpp"

/// What the Grid view's colours mean, and how it says so.
namespace warpscope::ui {

/// The colourings that make sense for a result.
std::vector<Coloring> colorings_for(const Result& result);
/// The wanted one if this result can show it.
Coloring usable_coloring(const Result& result, Coloring wanted);
std::string coloring_name(Coloring coloring);

/// Everything but size and position.
render::PaintOptions paint_options(const Scene& scene, Coloring coloring);
std::vector<float> heat_levels(const Result& result, Coloring coloring);

/// The launch's threads that lie past the edge of the data, where the writer map shows how threads are placed.
double threads_past_edge(const Result& result);
std::vector<LegendEntry> grid_legend(const Result& result, Coloring coloring, bool borders);
std::pair<std::string, Tone> grid_sentence(const Result& result);

}  // namespace warpscope::ui
