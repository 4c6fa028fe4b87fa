#pragma once

#include <cstdint>

#include "ui/model/session.hpp"

namespace warpscope::ui {

/// Everything about the open file as a whole program. Each call fills the current ImGui window from where it stands.
class ProgramPanel {
 public:
  explicit ProgramPanel(Session& session) : session_(session) {}

  /// Run or Stop, and what to run it with.
  void draw_controls();
  /// Each launch of the last run, to click on.
  void draw_launches();
  /// The timeline, or why there is none.
  void draw_picture();
  /// Tabs for the output, the findings and the timeline's details.
  void draw_results();

 private:
  enum class Tab : std::uint8_t { output, findings, timeline };

  void draw_output() const;
  void draw_findings() const;

  Session& session_;
  Tab tab_ = Tab::output;
  bool was_running_ = false;
};

}  // namespace warpscope::ui
