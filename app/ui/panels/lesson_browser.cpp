#include "ui/panels/lesson_browser.hpp"

#include <fmt/format.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

constexpr float card_width = 188;
constexpr float picture_height = 99;
constexpr float card_height = 148;
constexpr float card_padding = 6;
constexpr float most_columns = 6;

}  // namespace

const render::PngTexture* LessonBrowser::thumbnail(const lessons::Lesson& lesson) {
  if (!Gui::current().has_opengl()) return nullptr;
  const auto [entry, is_new] = thumbnails_.try_emplace(lesson.id);
  std::optional<render::PngTexture>& picture = entry->second;
  std::error_code unreadable;
  if (is_new && exists(lesson.thumbnail(), unreadable)) session_.attempt([&] { picture.emplace(lesson.thumbnail()); });
  return picture ? &*picture : nullptr;
}

bool LessonBrowser::draw_card(const lessons::Lesson& lesson) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const Rect card{at, at + ImVec2(px(card_width), px(card_height))};
  const bool clicked = ImGui::InvisibleButton(lesson.id.c_str(), card.size(), ImGuiButtonFlags_EnableNav);
  mark_item("lesson/" + lesson.id);
  const bool is_open = session_.lesson() && session_.lesson()->id == lesson.id;
  if (!ImGui::IsItemVisible()) return clicked;

  ImDrawList& draw = *ImGui::GetWindowDrawList();
  draw.AddRectFilled(card.min, card.max, mix(colors().raised, colors().accent, ImGui::IsItemHovered() ? 0.25F : 0),
                     px(6));
  if (is_open) draw.AddRect(card.min, card.max, colors().accent, px(6), 0, px(2));
  const ImVec2 corner = card.min + ImVec2(px(card_padding), px(card_padding));
  const Rect frame{corner, {card.max.x - px(card_padding), corner.y + px(picture_height)}};
  draw.AddRectFilled(frame.min, frame.max, colors().backdrop, px(4));
  if (const render::PngTexture* picture = thumbnail(lesson)) {
    const ImVec2 size(picture->size.width, picture->size.height);
    const ImVec2 half = size * (std::min(frame.size().x / size.x, frame.size().y / size.y) / 2);
    draw.AddImageRounded(ImTextureRef(ImTextureID{picture->texture.get()}), frame.center() - half,
                         frame.center() + half, {0, 0}, {1, 1}, IM_COL32_WHITE, px(4));
  } else {
    draw_text(frame.center(), magic_enum::enum_name(lesson.setup.view), colors().muted, {0.5F, 0.5F});
  }

  const ScopedFont font(Face::regular, 14.5F);
  Gui::current().cover(lesson.title + lesson.chapter);
  const ImVec4 clip(card.min.x, card.min.y, card.max.x, card.max.y - px(2));
  draw.AddText(nullptr, 0, {frame.min.x, frame.max.y + px(5)}, colors().text, lesson.title.c_str(), nullptr,
               frame.size().x, &clip);
  if (session_.progress().has(lesson.id)) {
    const ImVec2 middle(frame.max.x - px(13), frame.min.y + px(13));
    draw.AddCircleFilled(middle, px(10), colors().good);
    draw_text(middle, "✓", ink_on(colors().good), {0.5F, 0.5F});
  }
  return clicked;
}

bool LessonBrowser::draw_search(float width) {
  const std::vector<lessons::Lesson>& all = session_.course().lessons;
  const std::string reached = fmt::format(
      "{} of {} goals reached",
      std::ranges::count_if(all, [&](const auto& lesson) { return lesson.goal && session_.progress().has(lesson.id); }),
      std::ranges::count_if(all, [](const auto& lesson) { return lesson.goal.has_value(); }));
  if (ImGui::IsWindowAppearing()) {
    query_.clear();
    ImGui::SetKeyboardFocusHere();
  }
  ImGui::SetNextItemWidth(std::max(width - text_size(reached).x - px(16), px(60)));
  const bool entered = ImGui::InputTextWithHint("##search", "Search the lessons: reduction, shuffle, pinned…", &query_,
                                                ImGuiInputTextFlags_EnterReturnsTrue);
  mark_item("lesson search");
  ImGui::SameLine(0, px(12));
  text(reached, Tone::muted);
  return entered;
}

void LessonBrowser::draw() {
  const ImGuiStyle& style = ImGui::GetStyle();
  const ImVec2 room =
      ImGui::GetIO().DisplaySize - ImGui::GetCursorScreenPos() - style.WindowPadding - ImVec2(px(10), px(10));
  const float pitch = px(card_width) + style.ItemSpacing.x;
  const float columns = std::clamp(std::floor((room.x - style.ScrollbarSize) / pitch), 1.F, most_columns);
  const float width = columns * pitch + style.ScrollbarSize;
  const bool entered = draw_search(width);
  const std::vector<const lessons::Lesson*> found = session_.course().search(query_);
  const lessons::Lesson* chosen = entered && !query_.empty() && !found.empty() ? found.front() : nullptr;

  ImGui::BeginChild("cards", {width, std::max(room.y - ImGui::GetFrameHeightWithSpacing(), px(card_height))});
  for (const std::string& problem : session_.course().problems) callout(problem, Tone::warning);
  if (found.empty()) empty_state("No lesson has all of those words", "Try fewer, or shorter ones.");
  std::string_view chapter;
  int column = 0;
  for (const lessons::Lesson* lesson : found) {
    if (std::exchange(chapter, lesson->chapter) != lesson->chapter) {
      section(lesson->chapter);
      column = 0;
    }
    if (column++ % static_cast<int>(columns) != 0) ImGui::SameLine();
    if (draw_card(*lesson)) chosen = lesson;
  }
  ImGui::EndChild();

  if (chosen != nullptr) session_.attempt([&] { session_.start(lessons::opening_of(*chosen)); });
  if (chosen != nullptr || ImGui::IsKeyPressed(ImGuiKey_Escape)) ImGui::CloseCurrentPopup();
}

}  // namespace warpscope::ui
