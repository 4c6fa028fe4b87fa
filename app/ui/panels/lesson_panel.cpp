#include "ui/panels/lesson_panel.hpp"

#include <fmt/format.h>

#include "lessons/formula.hpp"
#include "ui/kit/widgets.hpp"

namespace warpscope::ui {

std::string LessonPanel::filled(const std::string& words, std::string& last_good) const {
  const bool partial = session_.result() && session_.result()->partial;
  try {
    if (!partial)
      last_good = lessons::fill_in(
          words, [&](const std::string& name) { return session_.fact(name); }, lessons::Numbers::prose);
  } catch (const InputError& error) {
    if (last_good.empty() && !session_.busy() && !session_.failure()) return error.what();
  }
  std::erase(last_good, '`');
  return last_good;
}

void LessonPanel::draw() {
  if (!session_.lesson()) return;
  const lessons::Lesson& lesson = *session_.lesson();
  Gui::current().cover(lesson.title + lesson.text);
  ImGui::Spacing();
  ImGui::Separator();
  section(lesson.chapter);
  {
    const ScopedFont font(Face::bold, 17);
    paragraph(lesson.title);
  }
  const ScopedFont font(Face::regular, 14.5F);
  paragraph(filled(lesson.text, text_));
  if (lesson.goal) {
    reached_ = session_.goal_reached().value_or(reached_ && !session_.failure());
    ImGui::Spacing();
    callout(fmt::format("{}: {}", reached_ ? "✓ Goal reached" : "Goal", filled(lesson.goal->text, goal_)),
            reached_ ? Tone::good : Tone::accent);
  }
  if (!lesson.things_to_try.empty()) section("Things to try");
  things_to_try_.resize(lesson.things_to_try.size());
  for (std::size_t i = 0; i < things_to_try_.size(); ++i) {
    text(fmt::to_string(i + 1), Tone::accent);
    ImGui::SameLine(0, px(8));
    paragraph(filled(lesson.things_to_try[i], things_to_try_[i]), Tone::muted);
  }
}

void draw_lesson_menu(Session& session) {
  std::string_view chapter;
  for (const lessons::Lesson& lesson : session.course().lessons) {
    if (std::exchange(chapter, lesson.chapter) != lesson.chapter) section(lesson.chapter);
    const bool is_open = session.lesson() && session.lesson()->id == lesson.id;
    if (ImGui::Selectable(fmt::format("{}##{}", lesson.title, lesson.id).c_str(), is_open)) {
      session.attempt([&] { session.start(lessons::opening_of(lesson)); });
    }
    mark_item("lesson/" + lesson.id);
  }
}

}  // namespace warpscope::ui
