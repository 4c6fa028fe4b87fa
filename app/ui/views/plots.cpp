#include "ui/views/plots.hpp"

#include <algorithm>

#include "ui/kit/widgets.hpp"

namespace warpscope::ui {

bool begin_plot(const char* id, Rect area) {
  ImPlotStyle& style = ImPlot::GetStyle();
  const auto paint = [&](ImPlotCol slot, ImU32 color) { style.Colors[slot] = ImGui::ColorConvertU32ToFloat4(color); };
  paint(ImPlotCol_FrameBg, 0);
  paint(ImPlotCol_PlotBg, with_alpha(colors().raised, 0.45F));
  paint(ImPlotCol_PlotBorder, 0);
  paint(ImPlotCol_AxisText, colors().muted);
  paint(ImPlotCol_AxisGrid, colors().border);
  style.PlotPadding = {px(4), px(6)};
  style.LabelPadding = {px(4), px(2)};
  style.PlotMinSize = {px(20), px(20)};
  style.MinorAlpha = 0.5F;
  style.LineWeight = px(2);
  ImGui::SetCursorScreenPos(area.min);
  Gui::current().mark(id, area);
  return ImPlot::BeginPlot(id, {std::max(area.size().x, px(20)), std::max(area.size().y, px(20))},
                           ImPlotFlags_CanvasOnly);
}

}  // namespace warpscope::ui
