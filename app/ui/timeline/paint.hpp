#pragma once

#include <filesystem>

#include "timeline/figure/scene.hpp"
#include "ui/kit/offscreen.hpp"

namespace warpscope::ui {

/// The current Gui's colours, scale and fonts. It is good for the current frame.
timeline::DrawingStyle drawing_style();

/// Into the current window; the drawing's pixels are the screen's.
void paint(const timeline::Drawing& drawing);

/// The scene as a figure that stands alone. These need no display, and throw InputError.
render::Image render_figure(const timeline::Scene& scene, const PictureStyle& style);
/// PNG or SVG, by the extension. SVG needs no OpenGL either.
void save_figure(const timeline::Scene& scene, const std::filesystem::path& file, const PictureStyle& style);

}  // namespace warpscope::ui
