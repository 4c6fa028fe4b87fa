#include "ui/timeline/chart_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "timeline/text.hpp"
#include "ui/kit/widgets.hpp"
#include "ui/timeline/paint.hpp"

namespace warpscope::ui {

using namespace timeline;

namespace {

/// The box under the pointer, else one that is nearly so, since many are a pixel wide.
std::optional<Item> item_at(const Drawing& drawing, ImVec2 pointer) {
  for (const float reach : {0.F, px(3)})
    for (const Drawing::Box& box : drawing.boxes)
      if (Area{box.area.left - reach, box.area.top, box.area.right + reach, box.area.bottom}.contains(
              {pointer.x, pointer.y}))
        return box.item;
  return std::nullopt;
}

bool takes_keys() {
  return !ImGui::GetIO().WantTextInput && !ImGui::GetIO().KeyCtrl && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
}

bool is_launch(const Scene& scene, const std::optional<Item>& item) {
  return item && item->sheet == 0 && item->kind == ItemKind::operation &&
         scene.sheets[0]->trace.work_of(item->index).kind == OperationKind::kernel;
}

}  // namespace

void draw_item_facts(const Scene& scene, const Item& item, std::size_t longest_title) {
  auto [title, facts] = describe_item(scene, item);
  if (title.size() > longest_title) title = valid_utf8(title.substr(0, longest_title)) + "…";
  Gui::current().cover(title);
  {
    const ScopedFont font(Face::bold);
    text(title);
  }
  for (const auto& [name, value] : facts) {
    const float left = ImGui::GetCursorPosX();
    text(name, Tone::muted);
    ImGui::SameLine();
    ImGui::SetCursorPosX(left + px(96));
    text(value);
  }
}

double ChartView::time_at(const Scene& scene, float x) const {
  const Window window = scene.shown();
  return window.from_ns +
         window.length_ns() * std::clamp((x - chart_.plot.left) / std::max(chart_.plot.width(), 1.F), 0.F, 1.F);
}

void ChartView::fit(Scene& scene) {
  scene.window.reset();
  moved_ = false;
}

void ChartView::follow_pointer(Scene& scene) {
  const ImGuiIO& io = ImGui::GetIO();
  const double ns_per_pixel = scene.shown().length_ns() / std::max(chart_.plot.width(), 1.F);
  const auto scroll = [&](int rows) {
    scene.first_row =
        std::clamp<std::int64_t>(std::int64_t(scene.first_row) + rows, 0, scene.first_row + chart_.rows_left);
  };
  if (ImGui::IsItemHovered()) {
    ImGui::SetItemKeyOwner(ImGuiKey_MouseWheelY);
    if (io.MouseWheel != 0 && (io.KeyShift || io.MousePos.x < chart_.plot.left)) {
      scroll(io.MouseWheel > 0 ? -1 : 1);
    } else if (io.MouseWheel != 0) {
      scene.zoom(time_at(scene, io.MousePos.x), std::pow(0.8, io.MouseWheel));
      moved_ = true;
    } else if (io.MouseWheelH != 0) {
      scene.pan(-io.MouseWheelH * px(40) * ns_per_pixel);
      moved_ = true;
    }
  }
  if (ImGui::IsItemActivated()) drag_start_ns_ = time_at(scene, io.MousePos.x);
  if (!ImGui::IsItemActive()) return;
  if (ImGui::IsMouseDragging(ImGuiMouseButton_Left)) {
    const double here_ns = time_at(scene, io.MousePos.x);
    range_ = {std::min(drag_start_ns_, here_ns), std::max(drag_start_ns_, here_ns)};
  } else if (!ImGui::IsMouseDown(ImGuiMouseButton_Left) && !ImGui::IsItemActivated() && io.MouseDelta.x != 0) {
    scene.pan(-io.MouseDelta.x * ns_per_pixel);
    moved_ = true;
  }
}

void ChartView::follow_keys(Scene& scene, bool hovered) {
  const ImGuiIO& io = ImGui::GetIO();
  const auto axis = [](ImGuiKey up, ImGuiKey down) {
    return int{ImGui::IsKeyPressed(up)} - int{ImGui::IsKeyPressed(down)};
  };
  const Window window = scene.shown();
  if (const int out = axis(ImGuiKey_S, ImGuiKey_W); out != 0) {
    scene.zoom(hovered ? time_at(scene, io.MousePos.x) : window.from_ns + window.length_ns() / 2, std::pow(1.25, out));
    moved_ = true;
  }
  if (const int right = axis(ImGuiKey_D, ImGuiKey_A); right != 0) {
    scene.pan(right * window.length_ns() / 10);
    moved_ = true;
  }
  if (const int forward = axis(ImGuiKey_Period, ImGuiKey_Comma); forward != 0) scene.step_selection(forward);
  if (ImGui::IsKeyPressed(ImGuiKey_Escape, false)) {
    if (!range_ && !scene.selection) scene.cause = Reason::nothing;
    range_.reset();
    scene.selection.reset();
  }
  if (!ImGui::IsKeyPressed(ImGuiKey_F, false)) return;
  fit(scene);
  if (const std::optional target = range_ || !scene.selection ? range_ : scene.window_of(*scene.selection)) {
    scene.window = {target->from_ns - 1, target->to_ns + 1};
    scene.zoom((target->from_ns + target->to_ns) / 2, 1.2);
    moved_ = true;
  }
}

void ChartView::draw_range(const Scene& scene) const {
  const Window window = scene.shown();
  const Area& plot = chart_.plot;
  const auto x_of = [&](double ns) {
    return plot.left +
           static_cast<float>(std::clamp((ns - window.from_ns) / window.length_ns(), 0.0, 1.0)) * plot.width();
  };
  const Rect band{{x_of(range_->from_ns), plot.top}, {x_of(range_->to_ns), plot.bottom}};
  if (band.size().x <= 0) return;
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  draw.AddRectFilled(band.min, band.max, with_alpha(colors().accent, 0.18F));
  draw.AddRect(band.min, band.max, colors().accent);
  const ScopedFont font(Face::bold, small_text);
  const std::string length = format_time(range_->length_ns());
  const ImVec2 half = text_size(length) / 2 + ImVec2(px(6), px(2));
  const ImVec2 at(std::min(band.center().x, plot.right - half.x), plot.bottom + px(13));
  draw.AddRectFilled(at - half, at + half, colors().accent, px(4));
  draw_text(at, length, ink_on(colors().accent), {0.5F, 0.5F});
}

void ChartView::draw(Scene& scene, ImVec2 size, const LaunchLinks& links) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  size = {std::max(size.x, 1.F), std::max(size.y, 1.F)};
  const bool released = ImGui::InvisibleButton(
      "chart", size,
      ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight | ImGuiButtonFlags_MouseButtonMiddle);
  const bool hovered = ImGui::IsItemHovered();
  follow_pointer(scene);
  const bool takes_enter = takes_keys() && ImGui::IsKeyPressed(ImGuiKey_Enter, false);
  if (takes_keys()) follow_keys(scene, hovered);

  Drawing drawing;
  chart_ = draw_chart(drawing, scene, drawing_style(), {at.x, at.y, at.x + size.x, at.y + size.y});
  const Area& plot = chart_.plot;
  Gui::current().mark("timeline", {{plot.left, plot.top}, {plot.right, plot.bottom}});
  paint(drawing);
  if (range_) draw_range(scene);

  const ImGuiIO& io = ImGui::GetIO();
  if (links.open) {
    for (const auto& [area, fill, hatch, outline, item] : drawing.boxes) {
      if (is_launch(scene, item))
        Gui::current().mark(fmt::format("operation/{}", item->index),
                            {{area.left, area.top}, {area.right, area.bottom}});
    }
    if (takes_enter && is_launch(scene, scene.selection)) links.open(scene.selection->index);
  }
  if (!hovered || ImGui::IsItemActive() || !plot.contains({io.MousePos.x, io.MousePos.y})) return;
  ImGui::GetWindowDrawList()->AddLine({io.MousePos.x, plot.top}, {io.MousePos.x, plot.bottom},
                                      with_alpha(colors().text, 0.45F));
  const std::optional<Item> item = item_at(drawing, io.MousePos);
  const bool is_link = links.open && is_launch(scene, item);
  if (is_link) ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left) &&
      io.MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] < io.MouseDragThreshold * io.MouseDragThreshold) {
    range_.reset();
    scene.selection = item;
    if (item) scene.selection->count = 1;
    if (is_link) links.open(item->index);
  }
  if (item && ImGui::BeginTooltip()) {
    {
      const ScopedFont font(Face::regular, 14);
      ImGui::PushTextWrapPos(px(460));
      draw_item_facts(scene, *item, 400);
      if (is_link) text(links.invitation(item->index), Tone::accent);
      ImGui::PopTextWrapPos();
    }
    ImGui::EndTooltip();
  }
}

}  // namespace warpscope::ui
