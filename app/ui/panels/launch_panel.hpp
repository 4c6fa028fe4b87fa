#pragma once

#include <map>
#include <set>
#include <string>

#include "ui/kit/widgets.hpp"
#include "ui/model/session.hpp"

namespace warpscope::ui {

/// The controls of a launch: a lesson's own first, then kernel, grid, block, shared memory, arguments and constants.
class LaunchPanel {
 public:
  explicit LaunchPanel(Session& session) : session_(session), setup_(session.setup) {}
  void draw();
  /// Those of a lesson alone.
  void draw_lesson_controls();

 private:
  std::optional<double> value_of(const std::string& name) const;
  void set_number(const std::string& name, double value);
  /// Nothing is drawn for a name that the lesson has already shown.
  void number(const std::string& label, const std::string& name, const Range& range);
  /// A range around the first value seen under that name, so that it holds still during a drag.
  Range range_for(const std::string& name, double value, bool whole);

  void draw_control(const lessons::Control& control);
  void draw_capture();
  void draw_kernel();
  void draw_template_arguments();
  void draw_shape();
  void draw_grid_lock();
  void draw_shared();
  void draw_arguments();
  void draw_constants();

  Session& session_;
  lessons::Setup& setup_;
  std::set<std::string> shown_;
  std::map<std::string, Range> ranges_;
  bool show_all_ = false;
};

}  // namespace warpscope::ui
