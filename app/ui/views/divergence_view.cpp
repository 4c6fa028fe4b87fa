#include "ui/views/divergence_view.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "ui/model/branches.hpp"

namespace warpscope::ui {
namespace {

ImU32 line_color(ptx::Location line) {
  constexpr std::array<std::size_t, 6> strong{1, 0, 2,
                                              4, 3, 6};  // Yellow would vanish among waiting lanes in the light theme.
  return line.line == 0 ? category_colors.back() : category_color(strong[line.line % strong.size()]);
}

float lane_top(Rect chart, std::uint32_t lane) { return std::round(chart.min.y + chart.size().y * lane / warp_size); }

/// One rectangle for each run of neighbouring lanes.
void fill_lanes(Rect chart, float left, float right, std::uint32_t mask, ImU32 color) {
  for (std::uint32_t lane = 0; lane < warp_size && mask >> lane != 0;) {
    lane += std::countr_zero(mask >> lane);
    const std::uint32_t end = lane + std::countr_one(mask >> lane);
    ImGui::GetWindowDrawList()->AddRectFilled({left, lane_top(chart, lane)}, {right, lane_top(chart, end)}, color);
    lane = end;
  }
}

}  // namespace

void DivergenceView::study(const Scene& scene) {
  if (studied_.lock() == scene.shared && studied_warp_ == scene.warp()) return;
  studied_ = scene.shared;
  studied_warp_ = scene.warp();
  warp_ = {};
  const Result& result = scene.result();
  std::uint32_t position = 0;
  for (const std::uint32_t step : result.warp_steps[studied_warp_]) {
    ++position;
    warp_.splits += result.notes[step].splits ? 1 : 0;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      if (!has_lane(result.log().steps[step].mask, lane)) continue;
      ++warp_.ran[lane];
      warp_.lifetime[lane] = position;
    }
  }
}

void DivergenceView::say(const Scene& scene) const {
  const Result& result = scene.result();
  const std::string busy = percent(std::accumulate(warp_.ran.begin(), warp_.ran.end(), 0.0),
                                   static_cast<double>(result.warp_steps[studied_warp_].size()) * warp_size);
  const Step& step = result.log().steps[*scene.focus];
  const StepNote& note = result.notes[*scene.focus];
  const std::string line = result.line_name(result.instruction_at(*scene.focus).source);
  if (note.splits) {
    const int jumped = std::popcount(note.jumped);
    const int stayed = std::popcount(step.mask) - jumped;
    return scene.say(
        is_loop_branch(result.kernel(), step.instruction)
            ? fmt::format("{}: {} the loop and wait for the other {}; this warp's lanes are busy {} of the time.", line,
                          counted(stayed, "lane leaves", "lanes leave"), jumped, busy)
            : fmt::format("{}: warp {} splits {} lanes against {}, and one side waits while the other runs; lanes are "
                          "busy {} of the time.",
                          line, studied_warp_, stayed, jumped, busy),
        Tone::warning);
  }
  if (scene.selection.step || warp_.splits > 0) {
    const int active = std::popcount(step.mask);
    return scene.say(
        fmt::format("{}: {} of warp {} run this step{}.", line,
                    active == warp_size ? "all 32 lanes" : fmt::format("{} of the 32 lanes", active), studied_warp_,
                    active == warp_size ? " together" : ", and it costs as much as for all"),
        Tone::accent);
  }
  if (const auto empty = std::ranges::count(warp_.ran, 0U); empty > 0) {
    return scene.say(fmt::format("Warp {} has no thread for {} of its 32 lanes, so its lanes are busy {} of the time.",
                                 studied_warp_, empty, busy),
                     Tone::warning);
  }
  const std::uint64_t elsewhere = result.totals.divergent_branches;
  scene.say(fmt::format("Warp {} never splits, and its lanes are busy {} of the time{}.", studied_warp_, busy,
                        elsewhere == 0 ? "; no other warp splits either"
                                       : fmt::format("; other warps split {}",
                                                     elsewhere == 1 ? "once" : counted(elsewhere, "time"))),
            elsewhere == 0 ? Tone::good : Tone::accent);
}

void DivergenceView::navigate(const Scene& scene, Rect chart, bool hovered) {
  const auto& steps = scene.result().warp_steps[studied_warp_];
  const auto total = static_cast<double>(steps.size());
  const ImGuiIO& io = ImGui::GetIO();
  const Steering steering = read_steering(hovered);
  const double count = count_ > 0 && !steering.fits ? std::min(count_, total) : total;
  first_ += count * (steering.pan_seconds - steering.drag.x / chart.size().x);
  const double zoomed = std::clamp(count * std::pow(0.75, steering.notches), std::min(total, 12.0), total);
  first_ += (count - zoomed) * (hovered ? (io.MousePos.x - chart.min.x) / chart.size().x : 0.5);
  if (std::exchange(followed_, scene.focus) != scene.focus) {
    const auto position = static_cast<double>(std::ranges::lower_bound(steps, *scene.focus) - steps.begin());
    if (position < first_ || position + 1 > first_ + zoomed) first_ = position - zoomed / 2;
  }
  first_ = std::clamp(first_, 0.0, total - zoomed);
  count_ = zoomed < total ? zoomed : 0;
}

void DivergenceView::draw_steps(const Scene& scene, Rect chart) const {
  const Result& result = scene.result();
  const auto& steps = result.warp_steps[studied_warp_];
  const double count = count_ > 0 ? count_ : static_cast<double>(steps.size());
  const double width = chart.size().x / count;
  const auto x_of = [&](std::size_t position) {
    return std::clamp(std::round(chart.min.x + static_cast<float>((static_cast<double>(position) - first_) * width)),
                      chart.min.x, chart.max.x);
  };
  // Where steps are narrower than a pixel or two, one of them stands for its neighbours.
  const auto stride = static_cast<std::size_t>(std::ceil(px(2) / width));
  const std::size_t end = std::min(steps.size(), static_cast<std::size_t>(std::ceil(first_ + count)));
  const auto line_at = [&](std::size_t position) { return result.instruction_at(steps[position]).source; };
  const auto mask_at = [&](std::size_t position) { return result.log().steps[steps[position]].mask; };
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  const ScopedFont font(Face::bold, 12);

  auto line_start = static_cast<std::size_t>(first_);
  for (std::size_t at = line_start, next = 0; at < end; at = next) {
    for (next = at + stride; next < end && line_at(next) == line_at(at) && mask_at(next) == mask_at(at);)
      next += stride;
    next = std::min(next, end);
    std::uint32_t alive = 0;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) alive |= (warp_.lifetime[lane] > at ? 1U : 0U) << lane;
    fill_lanes(chart, x_of(at), x_of(next), alive & ~mask_at(at), colors().raised);
    fill_lanes(chart, x_of(at), x_of(next), mask_at(at), line_color(line_at(at)));
    if (next < end && line_at(next) == line_at(at)) continue;
    const Rect tab{{x_of(line_start), chart.min.y - px(19)}, {x_of(next) - 1, chart.min.y - px(3)}};
    draw.AddRectFilled(tab.min, tab.max,
                       with_alpha(line_color(line_at(at)), scene.selection.line == line_at(at) ? 0.6F : 0.25F), px(2));
    for (const std::string& label : {fmt::format("line {}", line_at(at).line), fmt::to_string(line_at(at).line)}) {
      if (line_at(at).line == 0 || text_size(label).x + 1 > tab.size().x) continue;
      draw_text(tab.center(), label, colors().text, {0.5F, 0.5F});
      break;
    }
    line_start = next;
  }

  for (std::uint32_t lane = 1; lane < warp_size && chart.size().y > px(4) * warp_size; ++lane) {
    draw.AddRectFilled({chart.min.x, lane_top(chart, lane) - 1}, {chart.max.x, lane_top(chart, lane)},
                       with_alpha(colors().panel, 0.7F));
  }
  float last_marker = 0;
  for (auto at = static_cast<std::size_t>(first_); at < end; ++at) {
    if (width > px(5))
      draw.AddRectFilled({x_of(at) - 1, chart.min.y}, {x_of(at), chart.max.y}, with_alpha(colors().panel, 0.7F));
    const bool splits = result.notes[steps[at]].splits;
    const bool rejoins = at > 0 && (mask_at(at) & mask_at(at - 1)) != 0 && (mask_at(at) & ~mask_at(at - 1)) != 0;
    if ((!splits && !rejoins) || x_of(at) - last_marker < px(3)) continue;
    last_marker = x_of(at);
    const ImVec2 tip((x_of(at) + x_of(at + 1)) / 2, chart.max.y + px(3));
    if (splits) draw.AddTriangleFilled(tip, tip + ImVec2(px(5), px(9)), tip + ImVec2(-px(5), px(9)), colors().bad);
    if (!splits) draw.AddCircleFilled(tip + ImVec2(0, px(5)), px(4), colors().good);
  }
  const auto focus = static_cast<std::size_t>(std::ranges::lower_bound(steps, *scene.focus) - steps.begin());
  if (static_cast<double>(focus) + 1 > first_ && focus < end) {
    draw.AddRect({x_of(focus) - 1, chart.min.y - 1}, {x_of(focus + 1) + 1, chart.max.y + 1}, colors().text, 0, 0,
                 px(2));
  }
}

void DivergenceView::draw_margins(const Scene& scene, Rect chart) const {
  const ScopedFont font(Face::regular, 12);
  const auto total = static_cast<float>(scene.result().warp_steps[studied_warp_].size());
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    const ImVec2 top(chart.max.x + px(8), lane_top(chart, lane));
    const float bottom = lane_top(chart, lane + 1) - 1;
    if (lane % 8 == 0 || lane == warp_size - 1)
      draw_text({chart.min.x - px(6), (top.y + bottom) / 2}, fmt::to_string(lane), colors().muted, {1, 0.5F});
    draw.AddRectFilled(top, {top.x + px(36), bottom}, colors().raised);
    draw.AddRectFilled(top, {top.x + px(36) * warp_.ran[lane] / total, bottom}, colors().muted);
    if (scene.selection.lane == lane)
      draw.AddRect({chart.min.x, top.y - 1}, {top.x + px(36), bottom + 1}, colors().text);
  }
  const auto threads = static_cast<std::uint32_t>(std::ranges::find(warp_.ran, 0U) - warp_.ran.begin());
  if (const Rect empty{{chart.min.x, lane_top(chart, threads)}, chart.max}; threads < warp_size) {
    draw_hatch(empty, colors().border);
    if (empty.size().y > px(14)) draw_text(empty.center(), "lanes with no thread", colors().muted, {0.5F, 0.5F});
  }
  draw_text({chart.min.x - px(4), chart.min.y - px(11)}, "lane", colors().muted, {1, 0.5F});
  draw_text({chart.max.x + px(8), chart.min.y - px(11)}, "busy", colors().muted, {0, 0.5F});
}

void DivergenceView::draw(const Scene& scene) {
  const Result& result = scene.result();
  if (!scene.focus || result.warp_steps[scene.warp()].empty()) {
    scene.say("No step of this warp was logged.", Tone::muted);
    return empty_state("Nothing to show", "Press Esc to let the view choose a warp.");
  }
  study(scene);
  say(scene);
  const std::vector<LegendEntry> entries{{"lanes idle 0%", 0, Swatch::ramp, "100%"},
                                         {"lane runs, coloured by line", category_color(0)},
                                         {"lane waits", colors().raised},
                                         {"the warp splits", colors().bad, Swatch::triangle},
                                         {"lanes rejoin", colors().good, Swatch::dot}};
  Rect area = reserve_picture(entries);
  area.min += ImVec2(px(2), px(4));
  const float map_width = std::clamp(area.size().x * 0.2F, px(120), px(260));
  map_.draw(scene, {area.min, {area.min.x + map_width, area.max.y}});

  const auto& steps = result.warp_steps[studied_warp_];
  area.min.x += map_width + px(44);
  caption(area, fmt::format("Warp {}: {}, left to right{}", studied_warp_, counted(steps.size(), "step"),
                            result.log().truncated ? " (the log ends early)" : ""));
  Rect chart{area.min + ImVec2(0, px(19)), area.max - ImVec2(px(44), px(14))};
  chart.max = {std::max(chart.max.x, chart.min.x + px(20)), std::max(chart.max.y, chart.min.y + px(20))};
  const bool hovered = pointer_area("steps", chart);
  const bool clicked = item_clicked();
  navigate(scene, chart, hovered);
  draw_steps(scene, chart);
  draw_margins(scene, chart);
  if (!hovered) return;

  const ImVec2 share = (ImGui::GetMousePos() - chart.min) / chart.size();
  const auto position =
      std::min(steps.size() - 1,
               static_cast<std::size_t>(first_ + share.x * (count_ > 0 ? count_ : static_cast<double>(steps.size()))));
  const auto lane = std::min(static_cast<std::uint32_t>(share.y * warp_size), warp_size - 1);
  const std::uint32_t mask = result.log().steps[steps[position]].mask;
  if (clicked && scene.live) {
    scene.session.select_step(steps[position]);
    scene.session.setup.selection.lane = lane;
  }
  tooltip([&] {
    const ptx::Instruction& instruction = result.instruction_at(steps[position]);
    text(fmt::format("{}, step {}: {}", result.line_name(instruction.source), position + 1, instruction.spelling()));
    text(fmt::format("{} of 32 lanes run it; lane {} {}.", std::popcount(mask), lane,
                     has_lane(mask, lane)              ? "is one"
                     : warp_.lifetime[lane] > position ? "waits"
                     : warp_.ran[lane] > 0             ? "has finished"
                                                       : "has no thread"),
         Tone::muted);
  });
}

}  // namespace warpscope::ui
