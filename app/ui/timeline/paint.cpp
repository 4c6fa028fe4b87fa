#include "ui/timeline/paint.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "timeline/figure/page.hpp"
#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

using timeline::Drawing;

ImVec2 vec(timeline::Point point) { return {point.x, point.y}; }

/// A figure has less on it than the window, and is read from further away.
PictureStyle for_figure(PictureStyle style) {
  style.scale = style.scale > 0 ? style.scale : 1.16F * scale_for(style.size);
  return style;
}

std::string figure_svg(const timeline::Scene& scene, const PictureStyle& picture) {
  render::check_image_size(picture.size);
  const ImVec2 size(picture.size.width, picture.size.height);
  Gui gui(picture.theme, for_figure(picture).scale, Gui::Output::none);
  ImGui::GetIO().DisplaySize = size;
  gui.begin_frame();  // Text can be measured only within a frame.
  const timeline::DrawingStyle style = drawing_style();
  std::string svg = to_svg(draw_page(scene, style, size.x, size.y), scene, style, size.x, size.y);
  gui.end_frame();
  return svg;
}

}  // namespace

timeline::DrawingStyle drawing_style() {
  const Palette& palette = colors();
  return {.background = palette.panel,
          .grid = mix(palette.panel, palette.border, 0.5F),
          .text = palette.text,
          .muted = palette.muted,
          .accent = palette.accent,
          .good = palette.good,
          .warning = palette.warning,
          .scale = px(1),
          .measure = [](std::string_view words, float size, bool bold) {
            const ScopedFont font(bold ? Face::bold : Face::regular, size);
            return text_size(words).x;
          }};
}

void paint(const Drawing& drawing) {
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  for (const Drawing::Line& line : drawing.lines) draw.AddLine(vec(line.from), vec(line.to), line.color, line.width);
  for (const Drawing::Box& box : drawing.boxes) {
    const Rect rect{{box.area.left, box.area.top}, {box.area.right, box.area.bottom}};
    const float rounding = box.area.width() > px(6) ? px(2) : 0;
    draw.AddRectFilled(rect.min, rect.max, box.fill, rounding);
    if (box.hatch != 0) draw_hatch(rect, box.hatch);
    if (box.outline != 0) draw.AddRect(rect.min, rect.max, box.outline, rounding, 0, px(2));
  }
  for (const Drawing::Line& arrow : drawing.arrows) {
    draw.AddLine(vec(arrow.from), vec(arrow.to), arrow.color, arrow.width);
    for (const timeline::Point barb : barbs(arrow)) draw.AddLine(vec(barb), vec(arrow.to), arrow.color, arrow.width);
  }
  for (const Drawing::Label& label : drawing.labels) {
    Gui::current().cover(label.text);
    const ScopedFont font(label.bold ? Face::bold : Face::regular, label.size);
    draw_text(vec(label.at), label.text, label.color, {label.align, 0.5F});
  }
}

render::Image render_figure(const timeline::Scene& scene, const PictureStyle& style) {
  return render_picture(for_figure(style),
                        [&] { paint(draw_page(scene, drawing_style(), style.size.width, style.size.height)); });
}

void save_figure(const timeline::Scene& scene, const std::filesystem::path& file, const PictureStyle& style) {
  const std::string extension = lower_case(file.extension().string());
  if (extension == ".svg") {
    write_file_atomically(file, figure_svg(scene, style));
  } else if (extension == ".png") {
    render::save_png(render_figure(scene, style), file);
  } else {
    throw InputError("cannot save a figure as {}: the name must end in .png or .svg", file.string());
  }
}

}  // namespace warpscope::ui
