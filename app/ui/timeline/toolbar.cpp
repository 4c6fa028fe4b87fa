#include "ui/timeline/toolbar.hpp"

#include <imgui_stdlib.h>

#include <algorithm>

#include "ui/kit/widgets.hpp"

namespace warpscope::ui {

using namespace timeline;

void draw_timeline_toolbar(Scene& scene, ChartView& chart, std::string& search, bool is_busy) {
  const Trace& trace = scene.sheets.front()->trace;
  const ScopedFont font(Face::regular, 14);
  const bool measured = trace.source == Source::measured;
  badge(!measured                       ? "predicted"
        : trace.method == "CUDA events" ? "measured by events"
                                        : "measured",
        measured ? Tone::good : Tone::warning);
  hint(provenance(trace));
  ImGui::SameLine();
  static const std::vector<std::string> groupings{"By stream", "By engine"};
  auto grouping = static_cast<std::size_t>(scene.grouping);
  if (segments("Rows", grouping, groupings)) scene.first_row = 0;
  scene.grouping = static_cast<Grouping>(grouping);
  same_line_if_fits(px(90), px(14));
  toggle("Arrows", scene.arrows);
  hint("From each host call to the work that it issued");
  same_line_if_fits(px(120), px(14));
  toggle("Critical path", scene.critical_path);
  same_line_if_fits(px(40), px(14));
  if (button("Fit")) chart.fit(scene);
  hint(
      "Wheel or W and S zoom; right-drag or A and D pan; drag to measure; F fits the selection; comma and period "
      "step");
  same_line_if_fits(px(120));
  ImGui::SetNextItemWidth(std::min(px(200), ImGui::GetContentRegionAvail().x));
  if (ImGui::InputTextWithHint("##search", "Search names", &search)) scene.search(search);
  mark_item("Search");
  if (ImGui::IsItemDeactivated() && ImGui::IsKeyPressed(ImGuiKey_Enter) && !search.empty()) scene.step_selection(1);
  if (!is_busy) return;
  ImGui::SameLine();
  text("Working…", Tone::muted);
}

}  // namespace warpscope::ui
