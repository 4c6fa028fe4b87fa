#include "ui/views/grid_view.hpp"

#include <algorithm>
#include <cmath>

#include "ptx/address_space.hpp"
#include "ui/views/grid_style.hpp"

namespace warpscope::ui {
namespace {

/// Between elements and the screen. Doubles, since a row may have more elements than a float can count.
struct Projection {
  Rect area;
  std::array<double, 2> extent;
  std::array<double, 2> cell;
  std::array<double, 2> origin;
  std::uint32_t slice;

  Projection(Rect room, const render::Layout& layout, const Camera& camera)
      : area(room),
        extent{static_cast<double>(layout.columns), static_cast<double>(layout.shape.y)},
        slice(std::min(camera.slice, layout.shape.z - 1)) {
    // The margin shows threads past the edge.
    const double square = std::min(0.93 * area.size().x / extent[0], 0.88 * area.size().y / extent[1]);
    for (const int axis : {0, 1}) {
      cell[axis] = std::max(square * camera.zoom, std::min<double>(px(48), area.size()[axis] / 2) / extent[axis]);
      origin[axis] = camera.center[axis] * extent[axis] - area.size()[axis] / 2 / cell[axis];
    }
  }

  ImVec2 screen(double x, double y) const {
    constexpr double far = 1e5;
    return area.min + ImVec2(static_cast<float>(std::round(std::clamp((x - origin[0]) * cell[0], -far, far))),
                             static_cast<float>(std::round(std::clamp((y - origin[1]) * cell[1], -far, far))));
  }
  double element(ImVec2 point, int axis) const { return origin[axis] + (point[axis] - area.min[axis]) / cell[axis]; }
  /// The elements in sight along one axis, within [0, end).
  std::pair<std::uint64_t, std::uint64_t> visible(int axis, double end) const {
    return {static_cast<std::uint64_t>(std::clamp(origin[axis], 0.0, end)),
            static_cast<std::uint64_t>(std::clamp(std::ceil(element(area.max, axis)), 0.0, end))};
  }
};

std::uint64_t index_of(const render::Layout& layout, std::uint32_t slice, std::uint64_t x, std::uint64_t y) {
  return (std::uint64_t{slice} * layout.shape.y + y) * layout.shape.x + x;
}

void steer(Camera& camera, Rect area, const render::Layout& layout, bool hovered) {
  const ImGuiIO& io = ImGui::GetIO();
  const Projection before(area, layout, camera);
  const Steering steering = read_steering(hovered);
  const ImVec2 drag = steering.drag - ImVec2(px(700) * steering.pan_seconds, 0);
  const float notches = steering.notches;
  if (steering.fits) camera.fit();
  if (notches != 0) {
    const double closest = std::max(1.0, px(220) / (std::min(before.cell[0], before.cell[1]) / camera.zoom));
    camera.wanted_zoom = std::clamp(camera.wanted_zoom * std::pow(1.35, notches), 1.0, closest);
    camera.anchor = hovered ? io.MousePos - area.center() : ImVec2();
  }
  if (!camera.is_moving() && drag.x == 0 && drag.y == 0) return;
  const double gap = camera.wanted_zoom / camera.zoom;
  camera.zoom =
      std::abs(gap - 1) < 0.005 ? camera.wanted_zoom : camera.zoom * std::pow(gap, 1 - std::exp(-18 * io.DeltaTime));
  const Projection after(area, layout, camera);
  for (const int axis : {0, 1}) {
    const double shift =
        camera.anchor[axis] / before.cell[axis] - (camera.anchor[axis] + drag[axis]) / after.cell[axis];
    // Fully zoomed out, the buffer is in the middle.
    const double leeway = 0.5 * std::min(1.0, 2 * (1 - 1 / camera.zoom));
    camera.center[axis] = std::clamp(camera.center[axis] + shift / after.extent[axis], 0.5 - leeway, 0.5 + leeway);
  }
}

/// Block by block, the threads that have no element.
void draw_overhang(const Projection& view, const Result& result) {
  const auto& [planes, layout, summary] = *result.picture;
  if (threads_past_edge(result) <= 0) return;
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  const auto shade = [&](double left, double top, double right, double bottom) {
    if (left < right && top < bottom)
      draw_hatch({view.screen(left, top), view.screen(right, bottom)}, with_alpha(colors().muted, 0.5F));
  };
  const auto [width, height] = view.extent;
  if (summary.placement == render::Placement::linear) {
    const auto first = static_cast<double>(planes->elements());
    const double end = result.facts.at("threads");
    const double first_row = std::floor(first / width);
    const double last_row = std::floor(end / width);
    if (layout.shape.z > 1 || layout.columns < layout.shape.x) return;
    shade(std::fmod(first, width), first_row, first_row < last_row ? width : std::fmod(end, width), first_row + 1);
    shade(0, first_row + 1, width, last_row);
    if (first_row < last_row) shade(0, last_row, std::fmod(end, width), last_row + 1);
    return;
  }
  std::array<double, 2> block{static_cast<double>(layout.block.x), static_cast<double>(layout.block.y)};
  std::array<double, 2> span{block[0] * layout.grid.x, block[1] * layout.grid.y};
  if (summary.placement == render::Placement::transposed) {
    std::swap(block[0], block[1]);
    std::swap(span[0], span[1]);
  }
  for (const auto& [left, top, right, bottom] :
       {std::array{width, 0.0, span[0], span[1]}, {0.0, height, std::min(width, span[0]), span[1]}}) {
    if (left >= right || top >= bottom) continue;
    shade(left, top, right, bottom);
    const Rect box{view.screen(left, top), view.screen(right, bottom)};
    draw.PushClipRect(box.min, box.max + ImVec2(1, 1), true);
    for (const int axis : {0, 1}) {
      const auto [from, to] = view.visible(axis, span[axis]);
      const auto size = static_cast<std::uint64_t>(block[axis]);
      const bool roomy = block[axis] * view.cell[axis] >= px(5);
      for (std::uint64_t edge = roomy ? from / size * size : static_cast<std::uint64_t>(span[axis]); edge <= to;
           edge += size) {
        const ImVec2 at = view.screen(static_cast<double>(edge), static_cast<double>(edge));
        draw.AddLine(axis == 0 ? ImVec2(at.x, box.min.y) : ImVec2(box.min.x, at.y),
                     axis == 0 ? ImVec2(at.x, box.max.y) : ImVec2(box.max.x, at.y), colors().muted);
      }
    }
    draw.PopClipRect();
  }
}

void draw_axes(const Projection& view) {
  const ScopedFont font(Face::regular, 12);
  const ImVec2 corner(std::max(view.screen(0, 0).x, view.area.min.x), std::max(view.screen(0, 0).y, view.area.min.y));
  for (const int axis : {0, 1}) {
    const auto every = static_cast<std::uint64_t>(
        std::exp2(std::max(0.0, std::ceil(std::log2(px(axis == 0 ? 56 : 30) / view.cell[axis])))));
    const auto [from, to] = view.visible(axis, view.extent[axis]);
    for (std::uint64_t tick = (from + every - 1) / every * every; tick < to; tick += every) {
      const ImVec2 at = view.screen(static_cast<double>(tick) + 0.5, static_cast<double>(tick) + 0.5);
      if (at[axis] < view.area.min[axis] || at[axis] > view.area.max[axis] - px(8)) continue;
      draw_text(axis == 0 ? ImVec2(at.x, corner.y - px(3)) : ImVec2(corner.x - px(5), at.y), fmt::to_string(tick),
                colors().muted, axis == 0 ? ImVec2(0.5F, 1) : ImVec2(1, 0.5F));
    }
  }
}

/// Close up, each element's value and index.
void draw_values(const Projection& view, const render::Picture& picture) {
  if (view.cell[0] < px(52) || view.cell[1] < px(26)) return;
  const ScopedFont font(Face::mono, 13);
  const unsigned size = size_of(picture.layout.type);
  const auto [left, right] = view.visible(0, view.extent[0]);
  const auto [top, bottom] = view.visible(1, view.extent[1]);
  for (std::uint64_t y = top; y < bottom && left < right; ++y) {
    const std::uint64_t first = index_of(picture.layout, view.slice, left, y);
    if (first >= picture.planes->elements()) break;
    Bytes row(std::min(right - left, picture.planes->elements() - first) * size);
    picture.planes->read(render::Plane::values, first, row);
    for (std::uint64_t i = 0; i < row.size() / size; ++i) {
      std::string label = fitted(format_elements(picture.layout.type, std::span(row).subspan(i * size, size)),
                                 static_cast<float>(view.cell[0]) - px(8));
      if (view.cell[0] > px(76) && view.cell[1] > px(44)) label = fmt::format("[{}]\n{}", first + i, label);
      const ImVec2 middle = view.screen(static_cast<double>(left + i) + 0.5, static_cast<double>(y) + 0.5);
      const ImVec2 half = text_size(label) * 0.5F + ImVec2(px(3), px(1));
      ImGui::GetWindowDrawList()->AddRectFilled(middle - half, middle + half, IM_COL32(10, 14, 20, 170), px(3));
      draw_text(middle, label, IM_COL32_WHITE, {0.5F, 0.5F});
    }
  }
}

/// Rings round the elements on show that the selected thread read or wrote.
void draw_thread_marks(const Scene& scene, const Projection& view) {
  const Result& result = scene.result();
  if (!scene.selection.lane || result.log().block != scene.selection.block) return;
  const render::Layout& layout = result.picture->layout;
  int budget = 512;
  for (const std::uint32_t step : result.warp_steps[scene.warp()]) {
    const LoggedAccess* access = result.access_at(step);
    if (access == nullptr || !has_lane(access->mask & ~access->faulted, scene.lane())) continue;
    const std::uint64_t index =
        (access->addresses[scene.lane()] - ptx::buffer_address(*result.analysis.shown)) / size_of(layout.type);
    if (index >= result.picture->planes->elements() || layout.shape.at(index).z != view.slice) continue;
    const Dim3 at = layout.shape.at(index);
    const ImVec2 middle = view.screen(at.x + 0.5, at.y + 0.5);
    const ImVec2 half(std::max(static_cast<float>(view.cell[0]) / 2, px(4)),
                      std::max(static_cast<float>(view.cell[1]) / 2, px(4)));
    ImGui::GetWindowDrawList()->AddRect(middle - half, middle + half, IM_COL32_BLACK, px(2), 0, px(4));
    ImGui::GetWindowDrawList()->AddRect(middle - half, middle + half, IM_COL32_WHITE, px(2), 0, px(2));
    if (--budget == 0) break;
  }
}

void inspect(const Scene& scene, const Projection& view, bool clicked) {
  const Result& result = scene.result();
  const auto& [planes, layout, summary] = *result.picture;
  const double x = std::floor(view.element(ImGui::GetMousePos(), 0));
  const double y = std::floor(view.element(ImGui::GetMousePos(), 1));
  if (x < 0 || y < 0 || x >= view.extent[0] || y >= view.extent[1]) return;
  const std::uint64_t index =
      index_of(layout, view.slice, static_cast<std::uint64_t>(x), static_cast<std::uint64_t>(y));
  if (index >= planes->elements()) return;

  Bytes value(size_of(layout.type));
  std::uint32_t writer = 0;
  std::uint32_t touches = 0;
  planes->read(render::Plane::values, index, value);
  planes->read(render::Plane::writers, index, std::as_writable_bytes(std::span(&writer, 1)));
  planes->read(render::Plane::touches, index, std::as_writable_bytes(std::span(&touches, 1)));
  const std::uint64_t block = (writer - 1) / layout.block.count();
  const auto thread = static_cast<std::uint32_t>((writer - 1) % layout.block.count());
  if (clicked && scene.live && writer != 0) scene.session.select_thread(block, thread);

  tooltip([&] {
    {
      const ScopedFont font(Face::bold, 15);
      text(fmt::format("{}[{}] = {}", result.launch().buffers[*result.analysis.shown].name, index,
                       format_elements(layout.type, value)));
    }
    ImGui::SameLine();
    text(layout.shape.z > 1 ? fmt::format("column {}, row {}, slice {}", x, y, view.slice)
                            : fmt::format("column {0}, row {1}: {1} * {2} + {0}", x, y, layout.shape.x),
         Tone::muted);
    if (result.job.count_reads) text(fmt::format("Read {}.", counted(touches, "time")));
    if (!result.job.count_reads && touches > 1)
      text(fmt::format("Written {} times; this is the last writer.", touches), Tone::warning);
    if (writer == 0) return text(result.partial ? "Not written so far." : "No thread wrote it.", Tone::muted);
    // Without a width of its own, a tooltip would wrap the arithmetic.
    ImGui::Dummy({px(430), 0});
    explain_thread(result.launch(), block, thread);
    const std::uint64_t bin =
        (block * result.launch().warps_per_block() + thread / warp_size) / result.profile().warps_per_bin;
    if (result.profile().has_sm_times && bin < result.profile().heat.size()) {
      const HeatBin& heat = result.profile().heat[bin];
      text(fmt::format("{} ran on SM {}, from {:.3g} µs.", result.profile().warps_per_bin > 1 ? "A warp near it" : "It",
                       heat.sm, static_cast<double>(heat.start_ns) / 1e3),
           Tone::muted);
    }
  });
}

/// The shader covers only the buffer's part of the panel, at the framebuffer's resolution.
void draw_buffer(const Scene& scene, const Projection& view, const Camera& camera,
                 std::optional<render::Painter>& painter) {
  const ImVec2 low = view.screen(0, 0);
  const ImVec2 high = view.screen(view.extent[0], view.extent[1]);
  const Rect box{{std::max(low.x, view.area.min.x), std::max(low.y, view.area.min.y)},
                 {std::min(high.x, view.area.max.x), std::min(high.y, view.area.max.y)}};
  if (box.size().x < 1 || box.size().y < 1) return;
  const Result& result = scene.result();
  const Coloring coloring = usable_coloring(result, scene.session.setup.coloring);
  const float density = ImGui::GetIO().DisplayFramebufferScale.x;
  render::PaintOptions options = paint_options(scene, coloring);
  options.size = {static_cast<int>(box.size().x * density), static_cast<int>(box.size().y * density)};
  options.origin = {view.element(box.min, 0), view.element(box.min, 1)};
  options.span = {1 / (view.cell[0] * density), 1 / (view.cell[1] * density)};
  options.line *= density;
  options.slice = view.slice;
  options.borders = camera.borders;
  if (!painter) painter.emplace();
  if (!painter->has_painted(result.picture, options)) Gui::current().forget_last_frame();
  const ImTextureID texture = painter->paint(result.picture, options, [&] { return heat_levels(result, coloring); });
  ImGui::GetWindowDrawList()->AddImage(ImTextureRef(texture), box.min, box.max);
}

void draw_overlays(const Scene& scene, const Projection& view) {
  const auto pop = [](ImDrawList* draw) { draw->PopClipRect(); };
  const std::unique_ptr<ImDrawList, decltype(pop)> clipped(ImGui::GetWindowDrawList());
  clipped->PushClipRect(view.area.min, view.area.max, true);
  draw_overhang(view, scene.result());
  draw_values(view, *scene.result().picture);
  draw_thread_marks(scene, view);
}

}  // namespace

void GridView::draw(const Scene& scene) {
  const Result& result = scene.result();
  if (!result.picture) {
    scene.say(fmt::format("The launch has {} of {} threads.", counted(result.launch().grid.count(), "block"),
                          format_size(result.launch().block)),
              Tone::muted);
    return empty_state(
        "No buffer to show",
        "This view draws what a kernel writes through a pointer argument. The other views work without one.");
  }
  const render::Layout& layout = result.picture->layout;
  const auto [sentence, tone] = grid_sentence(result);
  scene.say(sentence, tone);
  Rect area =
      reserve_picture(grid_legend(result, usable_coloring(result, scene.session.setup.coloring), camera_.borders));
  area.min += ImVec2(px(12) + px(6) * std::floor(std::log10(layout.shape.y * 10.F)), px(16));
  area = {{std::floor(area.min.x), std::floor(area.min.y)},
          {std::floor(std::max(area.max.x, area.min.x + 8)), std::floor(area.max.y)}};

  const bool hovered = pointer_area("picture", area);
  const bool clicked = item_clicked();
  if (scene.live) steer(camera_, area, layout, hovered);
  const Projection view(area, layout, camera_);
  Gui::current().mark(scene.live ? "buffer" : "pinned buffer",
                      {view.screen(0, 0), view.screen(view.extent[0], view.extent[1])});

  try {
    if (Gui::current().has_opengl()) draw_buffer(scene, view, camera_, painter_);
    draw_overlays(scene, view);
    draw_axes(view);
    if (hovered) inspect(scene, view, clicked);
  } catch (const InputError& error) {
    ImGui::GetWindowDrawList()->AddRectFilled(area.min, area.max, colors().panel);
    ImGui::SetCursorScreenPos(area.min);
    empty_state("This cannot be drawn", as_sentence(error.what()));
  }
}

}  // namespace warpscope::ui
