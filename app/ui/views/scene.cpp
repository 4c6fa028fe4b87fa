#include "ui/views/scene.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpscope::ui {

Scene Scene::current(Session& session) { return {session, session.result(), session.setup.selection, session.focus()}; }

Scene Scene::pinned(Session& session) {
  const auto& [result, selection] = *session.pinned();
  return {session, result, selection, focus_step(*result, selection, session.setup.view), false};
}

std::uint32_t Scene::warp() const {
  if (selection.warp && *selection.warp < result().warp_steps.size()) return *selection.warp;
  return focus ? result().log().steps[*focus].warp : 0;
}

std::uint32_t Scene::lane() const {
  if (selection.lane) return *selection.lane % warp_size;
  if (!focus) return 0;
  const LoggedAccess* access = result().access_at(*focus);
  return std::countr_zero(access != nullptr ? access->mask : result().log().steps[*focus].mask) % warp_size;
}

void Scene::say(std::string_view sentence, Tone tone) const {
  if (!live || !session.failure()) {
    if (result().has_errors() && !result().profile().complete && !result().partial && tone != Tone::bad)
      return headline(fmt::format("An error stopped the run; see Findings. So far: {}", sentence), Tone::bad);
    const bool misleads = tone == Tone::good && result().has_errors();
    return misleads ? headline(fmt::format("{} But see the error under Findings.", sentence), Tone::bad)
                    : headline(sentence, tone);
  }
  const Failure& failure = *session.failure();
  if (failure.diagnostics.empty()) return headline(as_sentence(failure.message), Tone::bad);
  const Diagnostic& first = failure.diagnostics.front();
  headline(fmt::format("{} does not compile: {}", first.line > 0 ? fmt::format("Line {}", first.line) : "The source",
                       first.message.substr(0, first.message.find('\n'))),
           Tone::bad);
}

void explain_thread(const Launch& launch, std::uint64_t block, std::uint32_t thread) {
  text(fmt::format("Thread {} of block {} is lane {} of warp {}.", format_place(launch.block, thread),
                   format_place(launch.grid, block), thread % warp_size, thread / warp_size));
  const Dim3 in_grid = launch.grid.at(block);
  const Dim3 in_block = launch.block.at(thread);
  const ScopedFont font(Face::mono, 14);
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(1));
  for (const auto& [name, axis] : {std::pair{'x', &Dim3::x}, {'y', &Dim3::y}, {'z', &Dim3::z}}) {
    if (name != 'x' && launch.grid.*axis == 1 && launch.block.*axis == 1) continue;
    text(fmt::format("blockIdx.{0} * blockDim.{0} + threadIdx.{0}", name), Tone::muted);
    const std::string worked = fmt::format("= {} * {} + {} = {}", in_grid.*axis, launch.block.*axis, in_block.*axis,
                                           std::uint64_t{in_grid.*axis} * (launch.block.*axis) + in_block.*axis);
    same_line_if_fits(text_size(worked).x, px(6));
    text(worked);
  }
  ImGui::PopStyleVar();
  ImGui::Spacing();
}

std::optional<std::uint32_t> draw_lanes(const Scene& scene, Rect row, std::uint32_t mask,
                                        const std::function<ImU32(std::uint32_t)>& color_of) {
  const float width = row.size().x / warp_size;
  const ScopedFont font(Face::regular, width > px(17) ? 12 : 10);
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    const Rect cell{{std::round(row.min.x + lane * width), row.min.y},
                    {std::round(row.min.x + (lane + 1) * width) - px(1), row.max.y}};
    const bool faulted = has_lane(scene.result().access_at(*scene.focus)->faulted, lane);
    const ImU32 color = faulted ? colors().bad : has_lane(mask, lane) ? color_of(lane) : colors().raised;
    draw.AddRectFilled(cell.min, cell.max, color, px(2));
    if (scene.selection.lane == lane) draw.AddRect(cell.min, cell.max, colors().text, px(2), 0, px(2));
    if (width >= px(11))
      draw_text(cell.center(), fmt::to_string(lane), color == colors().raised ? colors().muted : ink_on(color),
                {0.5F, 0.5F});
  }
  if (!pointer_area("lanes", row)) return std::nullopt;
  const auto lane = std::min(static_cast<std::uint32_t>((ImGui::GetMousePos().x - row.min.x) / width), warp_size - 1);
  if (scene.live && item_clicked()) {
    scene.session.select_step(*scene.focus);
    scene.session.setup.selection.lane = lane;
  }
  tooltip([&] {
    if (!has_lane(scene.result().access_at(*scene.focus)->mask, lane))
      return text(fmt::format("Lane {} takes no part.", lane));
    const LaneAccess access = lane_access(scene.result(), *scene.focus, lane);
    text(fmt::format("Lane {}: {} = {}", lane, access.place, access.value));
  });
  return lane;
}

void draw_wire(Rect row, std::uint32_t lane, ImVec2 to, ImU32 color, bool strong) {
  const ImVec2 from(row.min.x + (lane + 0.5F) * row.size().x / warp_size, row.max.y);
  const ImVec2 bend(0, (to.y - from.y) * 0.55F);
  ImGui::GetWindowDrawList()->AddBezierCubic(from, from + bend, to - bend, to,
                                             strong ? colors().text : with_alpha(color, 0.7F),
                                             Gui::current().scale() * (strong ? 2.4F : 1.3F));
}

}  // namespace warpscope::ui
