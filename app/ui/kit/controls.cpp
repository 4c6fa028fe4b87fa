#include <fmt/format.h>
#include <imgui_internal.h>

#include <algorithm>
#include <cmath>

#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

std::string_view shown_part(std::string_view label) { return label.substr(0, label.find("##")); }

class ScopedId {
 public:
  explicit ScopedId(std::string_view id) { ImGui::PushID(std::string(id).c_str()); }
  ScopedId(const ScopedId&) = delete;
  ScopedId& operator=(const ScopedId&) = delete;
  ~ScopedId() { ImGui::PopID(); }
};

/// The axis along which a track is even. A logarithmic range from zero or below is shifted to start at one.
double warp(double value, const Range& range) {
  return range.logarithmic ? std::log(value + (range.min > 0 ? 0 : 1 - range.min)) : value;
}

float place_of(double value, const Range& range) {
  if (range.max <= range.min) return 0;
  const double low = warp(range.min, range);
  return static_cast<float>((warp(std::clamp(value, range.min, range.max), range) - low) /
                            (warp(range.max, range) - low));
}

double snapped(double value, const Range& range) {
  if (range.step > 0) {
    value = range.min + std::round((value - range.min) / range.step) * range.step;
  } else if (value != 0) {
    const double unit = std::pow(10.0, std::floor(std::log10(std::abs(value))) - 2);
    value = std::round(value / unit) * unit;
  }
  return std::clamp(value, range.min, std::max(range.min, range.max));
}

double value_at(float place, float track_width, const Range& range) {
  const double along = std::lerp(warp(range.min, range), warp(range.max, range), std::clamp(place, 0.F, 1.F));
  if (!range.logarithmic) return snapped(along, range);
  const double value = std::exp(along) - (range.min > 0 ? 0 : 1 - range.min);
  const double power = std::exp2(std::round(std::log2(std::max(value, 1e-30))));
  const bool attracts = place > 0 && place < 1 && std::abs(place_of(power, range) - place) * track_width <= px(3);
  return snapped(attracts ? power : value, range);
}

float segments_width(std::span<const std::string> options) {
  float width = 0;
  for (const std::string& option : options) width += text_size(option).x + px(16);
  return width;
}

bool draw_segments(std::string_view id, std::size_t& chosen, std::span<const std::string> options, float width) {
  if (options.empty()) return false;
  const ScopedId scope(id);
  const float spare = (width - segments_width(options)) / options.size();
  const ImVec2 origin = ImGui::GetCursorScreenPos();
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  draw.AddRectFilled(origin, origin + ImVec2(width, ImGui::GetFrameHeight()), colors().raised, px(4));
  const std::size_t before = chosen;
  ImGui::BeginGroup();
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (i > 0) ImGui::SameLine(0, 0);
    ImGui::PushID(static_cast<int>(i));
    if (ImGui::InvisibleButton("", {text_size(options[i]).x + px(16) + spare, ImGui::GetFrameHeight()})) chosen = i;
    ImGui::PopID();
    mark_item(fmt::format("{}/{}", id, options[i]));
    const Rect box{ImGui::GetItemRectMin(), ImGui::GetItemRectMax()};
    if (i == before) draw.AddRectFilled(box.min, box.max, mix(colors().raised, colors().accent, 0.28F), px(4));
    draw_text(box.center(), options[i], i == before || ImGui::IsItemHovered() ? colors().text : colors().muted,
              {0.5F, 0.5F});
  }
  ImGui::EndGroup();
  return chosen != before;
}

}  // namespace

void mark_item(std::string_view name) {
  if (ImGui::IsItemVisible()) Gui::current().mark(name, {ImGui::GetItemRectMin(), ImGui::GetItemRectMax()});
}

bool key_is_free(ImGuiKey key) { return ImGui::TestKeyOwner(key, ImGuiKeyOwner_NoOwner); }

void same_line_if_fits(float width, float gap) {
  ImGui::SameLine(0, gap);
  if (ImGui::GetContentRegionAvail().x < width) ImGui::NewLine();
}

void row_label(std::string_view label) {
  const float left = ImGui::GetCursorPosX();
  const float column = std::floor(std::min(ImGui::GetContentRegionAvail().x * 0.33F, px(130)));
  const std::string words = fitted(shown_part(label), column - px(4));
  ImGui::AlignTextToFramePadding();
  text(words, Tone::muted);
  if (words != shown_part(label)) hint(shown_part(label));
  ImGui::SameLine();
  ImGui::SetCursorPosX(left + column);
  ImGui::SetNextItemWidth(-FLT_MIN);
}

bool slider(std::string_view label, double& value, const Range& range) {
  const ScopedId scope(label);
  const double before = value;
  ImGui::BeginGroup();
  if (!shown_part(label).empty()) row_label(label);
  const char* format = range.step >= 1 ? "%.0f" : "%.4g";
  const float box = std::max(px(58), text_size(fmt::format("{:.0f}", std::max(range.max, value))).x + px(12));
  const float knob = px(6);
  ImGui::InvisibleButton("track",
                         {std::max(ImGui::GetContentRegionAvail().x - box - px(6), 4 * knob), ImGui::GetFrameHeight()});
  const Rect track{ImGui::GetItemRectMin() + ImVec2(knob, 0), ImGui::GetItemRectMax() - ImVec2(knob, 0)};
  if (ImGui::IsItemVisible()) Gui::current().mark(label, track);
  if (ImGui::IsItemActive()) {
    value = value_at((ImGui::GetMousePos().x - track.min.x) / track.size().x, track.size().x, range);
  } else if (ImGui::IsItemHovered() && !ImGui::GetIO().WantTextInput) {
    ImGui::SetItemKeyOwner(ImGuiKey_LeftArrow);
    ImGui::SetItemKeyOwner(ImGuiKey_RightArrow);
    const int steps = int{ImGui::IsKeyPressed(ImGuiKey_RightArrow)} - int{ImGui::IsKeyPressed(ImGuiKey_LeftArrow)};
    if (steps != 0)
      value = snapped(value + steps * (range.step > 0 ? range.step : (range.max - range.min) / 100), range);
  }

  ImDrawList& draw = *ImGui::GetWindowDrawList();
  const ImVec2 at(track.min.x + place_of(value, range) * track.size().x, std::floor(track.center().y));
  const ImU32 accent = ImGui::GetColorU32(colors().accent);  // Faded while disabled.
  draw.AddRectFilled({track.min.x, at.y - px(2)}, {track.max.x, at.y + px(2)}, ImGui::GetColorU32(colors().border),
                     knob);
  draw.AddRectFilled({track.min.x, at.y - px(2)}, {at.x, at.y + px(2)}, accent, knob);
  draw.AddCircleFilled(at, knob + (ImGui::IsItemHovered() || ImGui::IsItemActive() ? px(1) : 0), accent);

  ImGui::SameLine(0, px(6));
  ImGui::SetNextItemWidth(box);
  double typed = value;
  if (ImGui::InputDouble("##value", &typed, 0, 0, format, ImGuiInputTextFlags_AutoSelectAll) && std::isfinite(typed)) {
    constexpr double largest = 4294967295.0;  // Fits every unsigned type that callers use.
    const double lowest = range.min < 0 ? -largest : 0;
    value = range.open ? std::clamp(range.step >= 1 ? std::round(typed) : typed, lowest, std::max(largest, range.max))
                       : snapped(typed, range);
  }
  mark_item(fmt::format("{}/value", label));
  ImGui::EndGroup();
  return value != before;
}

bool dropdown(std::string_view id, std::size_t& chosen, std::span<const std::string> options, float width) {
  const ScopedId scope(id);
  const std::size_t before = chosen;
  const std::string current = chosen < options.size() ? options[chosen] : "";
  if (width == 0) width = text_size(current).x + px(34);
  ImGui::SetNextItemWidth(width);
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const Rect box{at, at + ImVec2(width, ImGui::GetFrameHeight())};
  if (ImGui::BeginCombo("##list", nullptr, ImGuiComboFlags_NoArrowButton | ImGuiComboFlags_HeightLarge)) {
    for (std::size_t i = 0; i < options.size(); ++i) {
      ImGui::PushID(static_cast<int>(i));
      const ImVec2 line = ImGui::GetCursorScreenPos();
      if (ImGui::Selectable("##option", i == before, 0, {std::max(text_size(options[i]).x, width - px(16)), 0})) {
        chosen = i;
      }
      draw_text(line, options[i], colors().text);
      mark_item(fmt::format("{}/{}", id, options[i]));
      ImGui::PopID();
    }
    ImGui::EndCombo();
  }
  mark_item(id);
  draw_text({at.x + px(8), box.center().y}, fitted(current, width - px(28)), ImGui::GetColorU32(ImGuiCol_Text),
            {0, 0.5F});
  const ImVec2 tip(box.max.x - px(12), box.center().y + px(3));
  ImGui::GetWindowDrawList()->AddTriangleFilled(tip, tip + ImVec2(-px(4), -px(5)), tip + ImVec2(px(4), -px(5)),
                                                colors().muted);
  return chosen != before;
}

bool segments(std::string_view id, std::size_t& chosen, std::span<const std::string> options) {
  const float width = segments_width(options);
  return width <= ImGui::GetContentRegionAvail().x ? draw_segments(id, chosen, options, width)
                                                   : dropdown(id, chosen, options);
}

bool choice(std::string_view label, std::size_t& chosen, std::span<const std::string> options) {
  row_label(label);
  const float width = std::max(ImGui::GetContentRegionAvail().x, px(40));
  return segments_width(options) <= width ? draw_segments(label, chosen, options, width)
                                          : dropdown(label, chosen, options, width);
}

bool toggle(std::string_view label, bool& value) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const float height = ImGui::GetFrameHeight();
  const std::string words = fitted(shown_part(label), ImGui::GetContentRegionAvail().x - px(34));
  const bool pressed = ImGui::InvisibleButton(std::string(label).c_str(), {px(34) + text_size(words).x, height});
  mark_item(label);
  if (pressed) value = !value;
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  const float middle = std::floor(at.y + height / 2);
  draw.AddRectFilled({at.x, middle - px(7)}, {at.x + px(26), middle + px(7)},
                     ImGui::GetColorU32(value ? colors().accent : colors().border), height);
  draw.AddCircleFilled({at.x + px(value ? 19 : 7), middle}, px(5), value ? colors().panel : colors().muted);
  draw_text({at.x + px(34), middle}, words, value || ImGui::IsItemHovered() ? colors().text : colors().muted,
            {0, 0.5F});
  return pressed;
}

bool button(std::string_view label, bool primary) {
  if (primary) {
    ImGui::PushStyleColor(ImGuiCol_Button, colors().accent);
    ImGui::PushStyleColor(ImGuiCol_ButtonHovered, mix(colors().accent, colors().text, 0.2F));
    ImGui::PushStyleColor(ImGuiCol_Text, ink_on(colors().accent));
  }
  const bool pressed = ImGui::Button(std::string(label).c_str());
  if (primary) ImGui::PopStyleColor(3);
  mark_item(label);
  return pressed;
}

}  // namespace warpscope::ui
