#include "ui/panels/lesson_panel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lessons/formula.hpp"
#include "ui/kit/marked_text.hpp"
#include "ui/kit/widgets.hpp"
#include "ui/model/program_runner.hpp"

namespace warpscope::ui {
namespace {

std::string solution_in_words(const lessons::Lesson& lesson) {
  std::string words;
  for (const auto& [name, value] : lesson.goal->solution) {
    const auto control = std::ranges::find(lesson.controls, name, &lessons::Control::name);
    const bool has_control = control != lesson.controls.end();
    std::string shown = lessons::has_formula(value) ? value.substr(1, value.size() - 2) : value;
    for (std::size_t i = 0; has_control && i < control->choices.size(); ++i) {
      if (control->choices[i] == value) shown = control->labels[i];
    }
    words += fmt::format("Set {} to {}.\n", has_control ? control->label : name, shown);
  }
  for (const auto& [old_text, new_text] : lesson.goal->replacements)
    words += fmt::format("Replace\n`{}`\nwith\n`{}`\n", old_text, new_text);
  return words;
}

}  // namespace

std::string LessonPanel::fill(const std::string& words) const {
  return lessons::fill_in(words, [&](const std::string& name) { return session_.fact(name); }, lessons::Numbers::prose);
}

std::string LessonPanel::filled(const std::string& words, std::string& last_good) const {
  const bool partial = session_.result() && session_.result()->partial;
  try {
    if (!partial) last_good = fill(words);
  } catch (const InputError& error) {
    if (last_good.empty() && !session_.busy() && !session_.failure()) return error.what();
  }
  return last_good;
}

void LessonPanel::draw_after_run(const lessons::Lesson& lesson) {
  if (!session_.busy()) {
    const bool has_run = session_.program().is_current() && session_.fact("ran") == 1;
    try {
      after_run_ = lesson.setup.program.shown && !has_run ? "" : fill(lesson.after_run);
    } catch (const InputError&) {
      after_run_.clear();  // This run does not have its numbers.
    }
  }
  if (!after_run_.empty()) marked_paragraph(after_run_);
}

void LessonPanel::draw_player(const lessons::Control& control) {
  if (button(playing_ ? "Pause##lesson" : "Play##lesson", !playing_)) playing_ = !playing_;
  playing_ &= !session_.failure() && !session_.was_cancelled();
  // Each step is a whole run, so a slow kernel makes the round take longer than this.
  constexpr double round_seconds = 8;
  seconds_since_step_ += ImGui::GetIO().DeltaTime;
  if (!playing_ || session_.busy() || seconds_since_step_ < round_seconds * control.step / (control.max - control.min))
    return;
  seconds_since_step_ = 0;
  session_.attempt([&] {
    const double next = session_.setup.number(control.name).value_or(control.min) + control.step;
    session_.setup.set(control.name, lessons::format_number(next > control.max ? control.min : next));
  });
}

void LessonPanel::draw_goal(const lessons::Lesson& lesson) {
  reached_ = session_.goal_reached().value_or(reached_ && !session_.failure());
  ImGui::Spacing();
  std::string goal = filled(lesson.goal->text, goal_);
  std::erase(goal, '`');
  callout(fmt::format("{}: {}", reached_ ? "✓ Goal reached" : "Goal", goal), reached_ ? Tone::good : Tone::accent);
  if (reached_) {
    const lessons::Lesson* next = session_.course().after(lesson.id);
    if (next != nullptr && button("Next lesson", true)) next_ = next;
  } else if (const std::string solution = solution_in_words(lesson); !solution.empty()) {
    toggle("show a solution", shows_solution_);
    if (shows_solution_) marked_paragraph(solution);
  }
}

void LessonPanel::draw() {
  if (!session_.lesson()) return;
  const lessons::Lesson& lesson = *session_.lesson();
  Gui::current().cover(lesson.title + lesson.text + lesson.after_run + goal_);
  for (const std::string& thing : lesson.things_to_try) Gui::current().cover(thing);
  ImGui::Spacing();
  ImGui::Separator();
  section(lesson.chapter);
  {
    const ScopedFont font(Face::bold, 17);
    paragraph(lesson.title);
  }
  const ScopedFont font(Face::regular, 14.5F);
  marked_paragraph(filled(lesson.text, text_));
  draw_after_run(lesson);
  if (session_.fact("measured") == 0) paragraph("Times are predicted, not measured.", Tone::warning);
  const auto played = std::ranges::find_if(lesson.controls, &lessons::Control::plays);
  if (played != lesson.controls.end()) draw_player(*played);
  if (lesson.goal) draw_goal(lesson);
  if (!lesson.things_to_try.empty()) section("Things to try");
  things_to_try_.resize(lesson.things_to_try.size());
  for (std::size_t i = 0; i < things_to_try_.size(); ++i) {
    text(fmt::to_string(i + 1), Tone::accent);
    ImGui::SameLine(0, px(8));
    marked_paragraph(filled(lesson.things_to_try[i], things_to_try_[i]), Tone::muted);
  }
}

}  // namespace warpscope::ui
