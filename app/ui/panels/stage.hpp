#pragma once

#include <memory>
#include <string>

#include "ui/kit/offscreen.hpp"
#include "ui/views/grid_view.hpp"
#include "ui/views/sweep_view.hpp"

namespace warpscope::ui {

/// The large panel for the kernel's views: the picture, the pinned one beside it, and a row of tools below.
class Stage {
 public:
  explicit Stage(Session& session) : session_(session) {}
  void draw();

  /// The current view alone, under a line that says what ran. Throws InputError.
  render::Image figure(const PictureStyle& style) const;

  Camera camera;
  SweepChoice sweep;

 private:
  using Views = std::array<std::unique_ptr<KernelView>, magic_enum::enum_count<View>()>;
  KernelView& view_in(Views& views);
  void draw_pictures(float height);
  void draw_placeholder();
  void draw_tools();

  Session& session_;
  Views current_;
  Views pinned_;
};

/// "transpose<<<(4, 4), (32, 8)>>>, PAD = 1"
std::string describe_launch(const Result& result);

}  // namespace warpscope::ui
