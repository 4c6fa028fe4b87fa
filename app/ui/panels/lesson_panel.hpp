#pragma once

#include <string>
#include <vector>

#include "ui/model/session.hpp"

namespace warpscope::ui {

/// The open lesson's text, goal and things to try, with the run's numbers filled in.
class LessonPanel {
 public:
  explicit LessonPanel(Session& session) : session_(session) {}
  void draw();

 private:
  std::string filled(const std::string& words, std::string& last_good) const;

  Session& session_;
  /// Kept while a run lacks their numbers, so that the text holds still during a drag.
  std::string text_;
  std::string goal_;
  std::vector<std::string> things_to_try_;
  bool reached_ = false;
};

/// The contents of the Lessons menu.
void draw_lesson_menu(Session& session);

}  // namespace warpscope::ui
