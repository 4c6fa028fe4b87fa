#pragma once

#include <string>
#include <vector>

#include "timeline/figure/scene.hpp"

namespace warpscope::timeline {

struct Chart {
  /// The part that time runs across.
  Area plot;
  /// Rows that did not fit below the last one drawn, on the sheet that has most.
  std::size_t rows_left = 0;
};

/// Adds the axis and the rows of every sheet. The work follows the area's size, not the traces' length.
Chart draw_chart(Drawing& drawing, const Scene& scene, const DrawingStyle& style, const Area& area);

struct Key {
  std::string label;
  /// How its sample looks; the area is not set.
  Drawing::Box sample;
};

/// What the colours and marks in this scene mean.
std::vector<Key> legend_keys(const Scene& scene, const DrawingStyle& style);

}  // namespace warpscope::timeline
