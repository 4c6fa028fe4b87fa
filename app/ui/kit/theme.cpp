#include "ui/kit/theme.hpp"

#include <algorithm>
#include <initializer_list>

namespace warpscope::ui {

const Palette& palette(Theme theme) {
  // clang-format off
  static constexpr Palette dark{
      .backdrop = rgb(0x0C0F14), .panel = rgb(0x161B23), .raised = rgb(0x242B37), .border = rgb(0x364050),
      .text = rgb(0xE8ECF2), .muted = rgb(0x9BA6B6), .accent = rgb(0x5AB6F5),
      .good = rgb(0x4FD1A1), .warning = rgb(0xF2B544), .bad = rgb(0xFF7A6B),
      .keyword = rgb(0xD2A0F0), .builtin = rgb(0x6CC4F8), .number = rgb(0xF2B66D), .comment = rgb(0x8593A5)};
  static constexpr Palette light{
      .backdrop = rgb(0xE4E8EE), .panel = rgb(0xFFFFFF), .raised = rgb(0xEDF0F5), .border = rgb(0xC5CDD8),
      .text = rgb(0x18202C), .muted = rgb(0x586476), .accent = rgb(0x0868B8),
      .good = rgb(0x087A56), .warning = rgb(0x9C6000), .bad = rgb(0xC42E1C),
      .keyword = rgb(0x8338B8), .builtin = rgb(0x0868B8), .number = rgb(0xA34E00), .comment = rgb(0x667385)};
  // clang-format on
  return theme == Theme::dark ? dark : light;
}

void apply_style(Theme theme, float scale) {
  ImGuiStyle style;
  if (theme == Theme::dark) {
    ImGui::StyleColorsDark(&style);
  } else {
    ImGui::StyleColorsLight(&style);
  }
  const Palette& colors = palette(theme);
  const auto paint = [&](ImU32 color, std::initializer_list<ImGuiCol> slots) {
    for (const ImGuiCol slot : slots) style.Colors[slot] = ImGui::ColorConvertU32ToFloat4(color);
  };
  paint(colors.text, {ImGuiCol_Text, ImGuiCol_InputTextCursor});
  paint(colors.muted, {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabHovered, ImGuiCol_ScrollbarGrabActive});
  paint(colors.panel, {ImGuiCol_WindowBg, ImGuiCol_PopupBg, ImGuiCol_MenuBarBg});
  paint(0, {ImGuiCol_ChildBg, ImGuiCol_ScrollbarBg, ImGuiCol_TableRowBg, ImGuiCol_TableHeaderBg});
  paint(colors.raised,
        {ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_TitleBg, ImGuiCol_TitleBgActive, ImGuiCol_TableBorderLight});
  paint(with_alpha(colors.raised, 0.45F), {ImGuiCol_TableRowBgAlt});
  paint(colors.border, {ImGuiCol_Border, ImGuiCol_Separator, ImGuiCol_ScrollbarGrab, ImGuiCol_TableBorderStrong});
  paint(mix(colors.raised, colors.accent, 0.16F),
        {ImGuiCol_FrameBgHovered, ImGuiCol_ButtonHovered, ImGuiCol_HeaderHovered, ImGuiCol_FrameBgActive});
  paint(mix(colors.panel, colors.accent, 0.24F), {ImGuiCol_ButtonActive, ImGuiCol_Header, ImGuiCol_HeaderActive});
  paint(colors.accent, {ImGuiCol_CheckMark, ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive, ImGuiCol_PlotHistogram,
                        ImGuiCol_TextLink, ImGuiCol_NavCursor, ImGuiCol_SeparatorHovered, ImGuiCol_SeparatorActive});
  paint(with_alpha(colors.accent, 0.3F), {ImGuiCol_TextSelectedBg});
  paint(IM_COL32(0, 0, 0, 120), {ImGuiCol_ModalWindowDimBg});

  style.WindowPadding = {12, 10};
  style.FramePadding = {8, 4};
  style.ItemSpacing = {8, 5};
  style.CellPadding = {6, 2};
  style.ScrollbarSize = 10;
  style.WindowRounding = style.ChildRounding = style.PopupRounding = 7;
  style.FrameRounding = style.GrabRounding = style.ScrollbarRounding = 4;
  style.ChildBorderSize = 0;
  style.HoverDelayShort = 0.05F;
  style.ScaleAllSizes(scale);
  style.FontSizeBase = 15;
  style.FontScaleDpi = scale;
  ImGui::GetStyle() = style;
}

ImU32 mix(ImU32 from, ImU32 to, float t) {
  const ImVec4 a = ImGui::ColorConvertU32ToFloat4(from);
  const ImVec4 b = ImGui::ColorConvertU32ToFloat4(to);
  return ImGui::ColorConvertFloat4ToU32(
      {a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t, a.w + (b.w - a.w) * t});
}

ImU32 viridis(double t) {
  const double place = (t > 0 ? std::min(t, 1.0) : 0.0) * (viridis_colors.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(place), viridis_colors.size() - 2);
  return mix(viridis_colors[below], viridis_colors[below + 1], static_cast<float>(place - below));
}

ImU32 with_alpha(ImU32 color, float alpha) {
  return (color & ~IM_COL32_A_MASK) | static_cast<ImU32>(std::clamp(alpha, 0.F, 1.F) * 255) << IM_COL32_A_SHIFT;
}

ImU32 ink_on(ImU32 background) {
  const ImVec4 color = ImGui::ColorConvertU32ToFloat4(background);
  return 0.299F * color.x + 0.587F * color.y + 0.114F * color.z > 0.52F ? rgb(0x10141A) : rgb(0xFFFFFF);
}

}  // namespace warpscope::ui
