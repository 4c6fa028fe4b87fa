#include "ui/support/windowless.hpp"

namespace warpscope::testing {

Windowless::Windowless(const ui::SessionOptions& options, render::Size size)
    : target_(size), session(options, lessons::load_course(), context_->share(), [] {}) {
  ImGui::GetIO().DisplaySize = ImVec2(size.width, size.height);
}

void Windowless::open_lesson(const std::string& id, const lessons::Values& values) {
  session.start(lessons::opening_of(session.course().at(id)));
  for (const auto& [name, value] : values) session.setup.set(name, value);
  session.settle();
}

void Windowless::open_source(const std::string& text, const lessons::Values& values) {
  write_file_atomically(source_file(), text);
  session.start(lessons::opening_of(source_file(), session.course()));
  for (const auto& [name, value] : values) session.setup.set(name, value);
  session.settle();
}

void Windowless::set(const std::string& name, const std::string& value) {
  session.setup.set(name, value);
  session.settle();
}

void Windowless::begin_frame() {
  session.update();
  gui.restyle(settings.theme, settings.zoom);
  gui.begin_frame();
  ui::fill_display([&] { shell.draw(); });
}

void Windowless::frame() {
  begin_frame();
  ImGui::EndFrame();
}

render::Image Windowless::picture() {
  frame();
  frame();
  const render::RenderTarget::Binding binding(target_);
  begin_frame();
  gui.end_frame();
  return render::read_pixels(target_.size());
}

void Windowless::click(const std::string& mark) {
  frame();
  frame();
  const ImVec2 at = gui.marks().at(mark).center();
  ImGui::GetIO().AddMousePosEvent(at.x, at.y);
  frame();
  for (const bool down : {true, false}) {
    ImGui::GetIO().AddMouseButtonEvent(0, down);
    frame();
  }
  session.settle();
  frame();
}

std::string Windowless::headline(ui::View view) {
  session.setup.view = view;
  session.settle();
  frame();
  frame();
  return gui.words().contains("headline") ? gui.words().at("headline") : "";
}

}  // namespace warpscope::testing
