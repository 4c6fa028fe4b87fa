#include "ui/kit/offscreen.hpp"

#include <algorithm>
#include <memory>

#include "render/context.hpp"
#include "render/gl_objects.hpp"
#include "ui/kit/gui.hpp"

namespace warpscope::ui {

float scale_for(render::Size size) { return std::max(0.5F, std::min(size.width / 1280.F, size.height / 720.F)); }

void fill_display(const std::function<void()>& draw) {
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 0);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
  ImGui::Begin("##display", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoScrollWithMouse |
                   ImGuiWindowFlags_NoBringToFrontOnFocus);
  ImGui::PopStyleVar(2);
  draw();
  ImGui::End();
}

render::Image render_picture(const PictureStyle& style, const std::function<void()>& draw) {
  render::check_image_size(style.size);
  const std::unique_ptr<render::Context> context =
      render::has_current_context() ? nullptr : render::make_headless_context();
  const render::RenderTarget target(style.size);
  const render::RenderTarget::Binding binding(target);
  Gui gui(style.theme, style.scale > 0 ? style.scale : scale_for(style.size));
  ImGui::GetIO().DisplaySize = ImVec2(style.size.width, style.size.height);
  // Tables and scrolling take effect a frame after they are measured.
  for (int frame = 0; frame < 4; ++frame) {
    gui.begin_frame();
    fill_display(draw);
    gui.end_frame();
  }
  return render::read_pixels(style.size);
}

}  // namespace warpscope::ui
