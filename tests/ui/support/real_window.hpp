#pragma once

#include <string>
#include <vector>

#include "ui/shell/app.hpp"

namespace warpscope::testing {

/// What `warpscope --lesson ID` or `warpscope FILE` would start from, at 1280x720 and with no settings of the user's.
ui::Start start_with_lesson(const std::string& id);
ui::Start start_with_file(const std::filesystem::path& file, const AnalysisRequest& launch = {});

/// The real window, worked by xdotool. Controls are named as Gui::mark names them; a missing one throws.
/// Each action returns once the window has come to rest.
class RealWindow {
 public:
  explicit RealWindow(ui::Start start);

  ui::App& app() { return app_; }
  ui::Session& session() { return app_.session(); }
  double fact(const std::string& name) { return session().fact(name).value(); }
  ui::Rect place(const std::string& mark) const;
  /// `share` runs from 0 to 1 across and down the control.
  ImVec2 point(const std::string& mark, ImVec2 share) const;
  std::string shown(const std::string& name) const { return ui::Gui::current().words().at(name); }
  std::string headline() const { return shown("headline"); }
  /// What is on the screen.
  render::Image screen();

  void xdotool(std::vector<std::string> arguments);
  void rest();
  void hover(const std::string& mark, ImVec2 share = {0.5F, 0.5F});
  void click(const std::string& mark, ImVec2 share = {0.5F, 0.5F});
  /// Presses at the first share of a slider's track, moves through the others, and lets go.
  void drag(const std::string& mark, const std::vector<float>& shares);
  void key(const std::string& name);
  /// Replaces what a field holds.
  void type_into(const std::string& mark, const std::string& text);

 private:
  ui::App app_;
};

}  // namespace warpscope::testing
