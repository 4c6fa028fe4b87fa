#include "ui/support/real_window.hpp"

#include <GLFW/glfw3.h>

#include <cmath>
#include <stdexcept>

#include "base/process.hpp"

namespace warpscope::testing {

ui::Start start_with_lesson(const std::string& id) {
  ui::Start start{.course = lessons::load_course(), .size = render::Size{1280, 720}};
  start.opening = lessons::opening_of(start.course.at(id));
  return start;
}

ui::Start start_with_file(const std::filesystem::path& file, const AnalysisRequest& launch) {
  ui::Start start{.course = lessons::load_course(), .size = render::Size{1280, 720}};
  start.opening = lessons::opening_of(file, start.course);
  start.opening.setup.adopt(launch);
  return start;
}

RealWindow::RealWindow(ui::Start start) : app_(std::move(start)) {
  glfwSetWindowPos(app_.window().handle(), 0, 0);
  glfwFocusWindow(app_.window().handle());
  xdotool({"mousemove", "1", "1"});
  rest();
}

ui::Rect RealWindow::place(const std::string& mark) const {
  const auto& marks = ui::Gui::current().marks();
  if (!marks.contains(mark)) throw std::out_of_range("nothing on the screen is marked '" + mark + "'");
  return marks.at(mark);
}

ImVec2 RealWindow::point(const std::string& mark, ImVec2 share) const {
  return place(mark).min + place(mark).size() * share;
}

render::Image RealWindow::screen() {
  render::Image image;
  app_.on_frame = [&] { image = render::read_pixels(app_.window().framebuffer_size()); };
  app_.wake();
  app_.pump();
  app_.on_frame = nullptr;
  return image;
}

void RealWindow::xdotool(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "xdotool");
  const ProcessResult result = run_process({.arguments = arguments, .time_limit = std::chrono::seconds(30)});
  if (result.status != 0) throw std::runtime_error("xdotool failed: " + result.errors);
}

void RealWindow::rest() {
  const auto limit = ui::Clock::now() + std::chrono::minutes(1);
  while (app_.pump() || session().busy()) {
    if (ui::Clock::now() > limit) throw std::runtime_error("the window never came to rest");
  }
}

void RealWindow::hover(const std::string& mark, ImVec2 share) {
  const ImVec2 at = point(mark, share);
  xdotool({"mousemove", std::to_string(std::lround(at.x)), std::to_string(std::lround(at.y))});
  rest();
}

void RealWindow::click(const std::string& mark, ImVec2 share) {
  hover(mark, share);
  xdotool({"click", "--delay", "0", "1"});
  rest();
}

void RealWindow::drag(const std::string& mark, const std::vector<float>& shares) {
  hover(mark, {shares.front(), 0.5F});
  xdotool({"mousedown", "1"});
  rest();
  for (std::size_t i = 1; i < shares.size(); ++i) hover(mark, {shares[i], 0.5F});
  xdotool({"mouseup", "1"});
  rest();
}

void RealWindow::key(const std::string& name) {
  xdotool({"key", name});
  rest();
}

void RealWindow::type_into(const std::string& mark, const std::string& text) {
  click(mark);
  key("ctrl+a");
  xdotool({"type", "--delay", "1", "--", text});
  rest();
  key("Return");
}

}  // namespace warpscope::testing
