#pragma once

#include <string>

#include "base/files.hpp"
#include "render/context.hpp"
#include "render/gl_objects.hpp"
#include "ui/shell/shell.hpp"

namespace warpscope::testing {

/// The whole interface with no window, drawing through a headless OpenGL context.
class Windowless {
 public:
  explicit Windowless(const ui::SessionOptions& options = {}, render::Size size = {1280, 720});

  /// Each runs to the end.
  void open_lesson(const std::string& id, const lessons::Values& values = {});
  /// `values` are for Setup::set.
  void open_source(const std::string& text, const lessons::Values& values = {});
  void set(const std::string& name, const std::string& value);
  std::filesystem::path source_file() const { return lessons::real_path(folder_.path() / "kernel.cu"); }

  /// Lays a frame out; only `picture` pays for drawing it.
  void frame();
  render::Image picture();
  void click(const std::string& mark);
  /// The sentence that a view shows.
  std::string headline(ui::View view);
  const ui::Result& result() const { return *session.result(); }

 private:
  void begin_frame();

  TemporaryFolder folder_;
  std::unique_ptr<render::Context> context_ = render::make_headless_context();
  render::RenderTarget target_;

 public:
  ui::Gui gui{ui::Theme::dark, 1};
  ui::Settings settings;
  ui::Session session;
  ui::Shell shell{session, settings};
};

}  // namespace warpscope::testing
