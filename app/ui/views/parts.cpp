#include "ui/views/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace warpscope::ui {

Rect reserve_picture(std::span<const LegendEntry> entries) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const ImVec2 size(std::max(room.x, px(60)), std::max(std::floor(room.y - legend_height(entries)), px(60)));
  ImGui::Dummy(size);
  legend(entries);
  return {at, at + size};
}

bool pointer_area(const char* name, Rect area) {
  ImGui::SetCursorScreenPos(area.min);
  ImGui::InvisibleButton(name, {std::max(area.size().x, 1.F), std::max(area.size().y, 1.F)},
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight);
  mark_item(name);
  return ImGui::IsItemHovered() && area.contains(ImGui::GetMousePos());
}

bool item_clicked() {
  return ImGui::IsItemDeactivated() && ImGui::IsMouseReleased(ImGuiMouseButton_Left) &&
         ImGui::GetIO().MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] < px(4) * px(4);
}

Steering read_steering(bool hovered) {
  const ImGuiIO& io = ImGui::GetIO();
  Steering steering{hovered ? io.MouseWheel : 0,
                    ImGui::IsItemActive() && !ImGui::IsItemActivated() ? io.MouseDelta : ImVec2()};
  if (io.WantTextInput || io.KeyMods != 0) return steering;
  const auto held = [&](ImGuiKey key) { return ImGui::IsKeyDown(key) ? std::min(io.DeltaTime, 0.03F) : 0; };
  steering.notches += 12 * (held(ImGuiKey_W) - held(ImGuiKey_S));
  steering.pan_seconds = held(ImGuiKey_D) - held(ImGuiKey_A);
  steering.fits = ImGui::IsKeyPressed(ImGuiKey_F);
  return steering;
}

bool finding_card(std::size_t index, std::string_view title, std::string_view message, Tone tone) {
  ImGui::BeginGroup();
  {
    const ScopedFont font(Face::bold);
    text(title, tone);
  }
  paragraph(message);
  ImGui::EndGroup();
  mark_item(fmt::format("finding/{}", index));
  if (ImGui::IsItemHovered()) ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  const bool clicked = ImGui::IsItemClicked();
  ImGui::Spacing();
  return clicked;
}

void tooltip(const std::function<void()>& contents) {
  const ScopedFont font(Face::regular, 14);
  if (ImGui::IsMouseDragging(ImGuiMouseButton_Left) || !ImGui::BeginTooltip()) return;
  contents();
  ImGui::EndTooltip();
}

void caption(Rect& area, std::string_view words) {
  const ScopedFont font(Face::bold, small_text);
  draw_text(area.min, fitted(words, area.size().x), colors().muted);
  area.min.y += px(19);
}

std::string percent(double part, double whole) {
  const double share = whole > 0 ? 100 * part / whole : 0;
  // Rounding must not make all of nearly all.
  return fmt::format("{:.3g}%", share > 99.9 && share < 100 ? 99.9 : share);
}

std::string as_sentence(std::string message) {
  constexpr std::size_t longest = 400;
  if (message.size() > longest) message = message.substr(0, std::min(message.rfind(' ', longest), longest)) + " …";
  // A first word with a dot or an underscore in it is a name.
  const std::string first = message.substr(0, message.find(' '));
  if (!first.empty() && std::ranges::all_of(first, [](char c) { return c >= 'a' && c <= 'z'; }))
    message[0] -= 'a' - 'A';
  return message.empty() || message.ends_with('.') ? message : message + '.';
}

}  // namespace warpscope::ui
