#include <algorithm>

#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

float entry_width(const LegendEntry& entry) {
  const float words = text_size(entry.label).x;
  return entry.swatch == Swatch::ramp ? words + px(102) + text_size(entry.high).x : words + px(18);
}

/// Calls `place` with each entry's offset, and returns the size of the whole.
template <typename Place>
ImVec2 lay_out(std::span<const LegendEntry> entries, const Place& place) {
  const ScopedFont font(Face::regular, small_text);
  const ImVec2 line(ImGui::GetContentRegionAvail().x, px(18));
  ImVec2 at;
  for (const LegendEntry& entry : entries) {
    if (at.x > 0 && at.x + entry_width(entry) > line.x) at = {0, at.y + line.y};
    place(entry, at + ImVec2(0, line.y / 2));
    at.x += entry_width(entry) + px(16);
  }
  return {line.x, at.y + line.y};
}

void draw_ramp(const LegendEntry& entry, ImVec2 at) {
  draw_text(at, entry.label, colors().muted, {0, 0.5F});
  at.x += text_size(entry.label).x + px(6);
  const float piece = px(90) / (viridis_colors.size() - 1);
  for (std::size_t i = 0; i + 1 < viridis_colors.size(); ++i, at.x += piece) {
    const ImU32 low = viridis_colors[i];
    const ImU32 high = viridis_colors[i + 1];
    ImGui::GetWindowDrawList()->AddRectFilledMultiColor(at - ImVec2(0, px(5)), at + ImVec2(piece, px(5)), low, high,
                                                        high, low);
  }
  draw_text(at + ImVec2(px(6), 0), entry.high, colors().muted, {0, 0.5F});
}

}  // namespace

void draw_hatch(Rect rect, ImU32 color) {
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  draw.PushClipRect(rect.min, rect.max, true);
  // Lines are placed on the screen, not on the rectangle, so that neighbours join and huge rectangles cost little.
  const Rect seen{draw.GetClipRectMin(), draw.GetClipRectMax()};
  const int gap = std::max(2, static_cast<int>(px(6)));
  for (int sum = static_cast<int>(seen.min.x + seen.min.y) / gap * gap; sum < seen.max.x + seen.max.y; sum += gap) {
    draw.AddLine({sum - seen.max.y, seen.max.y}, {sum - seen.min.y, seen.min.y}, color, px(1));
  }
  draw.PopClipRect();
}

void legend(std::span<const LegendEntry> entries) {
  const ImVec2 origin = ImGui::GetCursorScreenPos();
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  ImGui::Dummy(lay_out(entries, [&](const LegendEntry& entry, ImVec2 offset) {
    const ImVec2 at = origin + offset;
    if (entry.swatch == Swatch::ramp) return draw_ramp(entry, at);
    const Rect box{at - ImVec2(0, px(6)), at + ImVec2(px(12), px(6))};
    if (entry.swatch == Swatch::filled) {
      draw.AddRectFilled(box.min, box.max, entry.color, px(2));
    } else if (entry.swatch == Swatch::dot) {
      draw.AddCircleFilled(box.center(), px(4), entry.color);
    } else if (entry.swatch == Swatch::triangle) {
      draw.AddTriangleFilled({box.center().x, box.min.y + px(1)}, box.max, {box.min.x, box.max.y}, entry.color);
    } else {
      if (entry.swatch == Swatch::hatched) draw_hatch(box, entry.color);
      draw.AddRect(box.min, box.max, entry.color, px(2), 0, entry.swatch == Swatch::outlined ? px(2) : px(1));
    }
    draw_text(at + ImVec2(px(18), 0), entry.label, colors().muted, {0, 0.5F});
  }));
}

float legend_height(std::span<const LegendEntry> entries) {
  return lay_out(entries, [](const LegendEntry&, ImVec2) {}).y + ImGui::GetStyle().ItemSpacing.y;
}

}  // namespace warpscope::ui
