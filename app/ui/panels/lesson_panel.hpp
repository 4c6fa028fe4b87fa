#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ui/model/session.hpp"

namespace warpscope::ui {

/// The open lesson's text, goal and things to try, with the run's numbers filled in.
class LessonPanel {
 public:
  explicit LessonPanel(Session& session) : session_(session) {}
  void draw();
  /// Whether a control is stepping by itself, so that the window must keep drawing.
  bool is_playing() const { return playing_ && session_.setup.view != View::timeline; }
  /// The lesson that the user asked to go on to, once. Opening it ends this panel, so the owner does that.
  const lessons::Lesson* take_next() { return std::exchange(next_, nullptr); }

 private:
  /// Throws InputError for a number that the run lacks.
  std::string fill(const std::string& words) const;
  std::string filled(const std::string& words, std::string& last_good) const;
  void draw_after_run(const lessons::Lesson& lesson);
  void draw_goal(const lessons::Lesson& lesson);
  void draw_player(const lessons::Control& control);

  Session& session_;
  /// Kept while a run lacks their numbers, so that the text holds still during a drag.
  std::string text_;
  std::string after_run_;
  std::string goal_;
  std::vector<std::string> things_to_try_;
  bool reached_ = false;
  bool shows_solution_ = false;
  bool playing_ = false;
  double seconds_since_step_ = 0;
  const lessons::Lesson* next_ = nullptr;
};

}  // namespace warpscope::ui
