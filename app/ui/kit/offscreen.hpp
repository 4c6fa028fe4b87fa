#pragma once

#include <functional>

#include "render/image.hpp"
#include "ui/kit/theme.hpp"

namespace warpscope::ui {

struct PictureStyle {
  render::Size size{1280, 720};
  Theme theme = Theme::dark;
  /// 0 scales text and lines with the size, so that 2560x1440 is 1280x720 at 200%.
  float scale = 0;
};

float scale_for(render::Size size);

/// Runs `draw` inside one padded window that fills the picture, for a few frames so that layout settles, and returns
/// the last. It has an ImGui context of its own and may be called in the middle of a frame. It draws with the
/// thread's OpenGL context, or with no display at all where there is none. Throws InputError.
render::Image render_picture(const PictureStyle& style, const std::function<void()>& draw);

/// Runs `draw` inside a window without decoration that covers the display.
void fill_display(const std::function<void()>& draw);

}  // namespace warpscope::ui
