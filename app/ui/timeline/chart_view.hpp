#pragma once

#include <imgui.h>

#include <optional>

#include "timeline/figure/chart.hpp"
#include "ui/kit/timeline_panel.hpp"

namespace warpscope::ui {

/// The live chart: it paints a scene, and changes the scene as the pointer and the keys say.
class ChartView {
 public:
  void draw(timeline::Scene& scene, ImVec2 size, const LaunchLinks& links);

  /// The stretch that the user has dragged over.
  const std::optional<timeline::Window>& range() const { return range_; }
  /// The user has zoomed or panned since the last `fit`.
  bool moved() const { return moved_; }
  void fit(timeline::Scene& scene);
  void forget_range() { range_.reset(); }

 private:
  double time_at(const timeline::Scene& scene, float x) const;
  void follow_pointer(timeline::Scene& scene);
  void follow_keys(timeline::Scene& scene, bool hovered);
  void draw_range(const timeline::Scene& scene) const;

  /// As of the last frame.
  timeline::Chart chart_;
  std::optional<timeline::Window> range_;
  double drag_start_ns_ = 0;
  bool moved_ = false;
};

/// An item's name and facts, in the current window.
void draw_item_facts(const timeline::Scene& scene, const timeline::Item& item, std::size_t longest_title);

}  // namespace warpscope::ui
