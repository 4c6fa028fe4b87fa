#pragma once

#include <map>
#include <optional>
#include <string>

#include "render/png_texture.hpp"
#include "ui/model/session.hpp"

namespace warpscope::ui {

/// The course as cards, chapter by chapter, with a search box and the goals reached. It fills a popup, which it closes
/// when a lesson is opened.
class LessonBrowser {
 public:
  explicit LessonBrowser(Session& session) : session_(session) {}
  void draw();

 private:
  /// Returns whether Enter was pressed.
  bool draw_search(float width);
  /// Returns whether it was clicked.
  bool draw_card(const lessons::Lesson& lesson);
  /// Null for a lesson that has none.
  const render::PngTexture* thumbnail(const lessons::Lesson& lesson);

  Session& session_;
  std::string query_;
  std::map<std::string, std::optional<render::PngTexture>> thumbnails_;
};

}  // namespace warpscope::ui
