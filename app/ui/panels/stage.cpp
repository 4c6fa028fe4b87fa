#include "ui/panels/stage.hpp"

#include <algorithm>

#include "analysis/values.hpp"
#include "lessons/formula.hpp"
#include "ui/panels/step_bar.hpp"
#include "ui/views/banks_view.hpp"
#include "ui/views/divergence_view.hpp"
#include "ui/views/launches_view.hpp"
#include "ui/views/memory_view.hpp"
#include "ui/views/occupancy_view.hpp"

namespace warpscope::ui {
namespace {

using namespace std::chrono_literals;

constexpr ImGuiWindowFlags fixed_child = ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;

struct Caveat {
  std::string label;
  Tone tone;
  std::string reason;
};

/// The most important thing to know about how far a result can be trusted.
std::optional<Caveat> caveat_of(const Session& session) {
  const Result& result = *session.result();
  if (session.failure() || session.was_cancelled())
    return Caveat{"last good picture", Tone::bad, "This is not the launch that the controls show."};
  if (result.partial) return Caveat{"partial", Tone::warning, "Only the selected block has run so far."};
  if (result.has_errors())
    return Caveat{counted(static_cast<std::uint64_t>(result.facts.at("errors")), "error"), Tone::bad,
                  "See the Findings tab."};
  if (!result.profile().inexact.empty()) return Caveat{"not exact", Tone::warning, result.profile().inexact.front()};
  if (result.job.source.as_written)
    return Caveat{"as written", Tone::accent, "This is the unoptimised code, not what the hardware would run."};
  return std::nullopt;
}

void draw_progress(Session& session) {
  const float share = session.worker().progress();
  ImGui::AlignTextToFramePadding();
  text(share > 0 ? fmt::format("{:.0f}%", 100 * share) : "working…", Tone::accent);
  ImGui::SameLine();
  if (button("Cancel")) session.cancel();
}

}  // namespace

std::string describe_launch(const Result& result) {
  const Launch& launch = result.launch();
  std::string words = result.analysis.signature.name + chevrons(launch.grid, launch.block, launch.dynamic_shared_bytes);
  for (const auto* table : {&result.job.source.defines, &result.analysis.stated.arguments}) {
    for (const auto& [name, value] : *table) {
      if (lessons::as_number(value)) words += fmt::format(", {} = {}", name, value);
    }
  }
  return result.job.source.edits.empty() ? words : words + ", edited";
}

KernelView& Stage::view_in(Views& views) {
  std::unique_ptr<KernelView>& view = views[static_cast<int>(session_.setup.view)];
  if (view) return *view;
  switch (session_.setup.view) {
    case View::divergence: return *(view = std::make_unique<DivergenceView>());
    case View::banks: return *(view = std::make_unique<BanksView>());
    case View::memory: return *(view = std::make_unique<MemoryView>());
    case View::occupancy: return *(view = std::make_unique<OccupancyView>());
    case View::sweep: return *(view = std::make_unique<SweepView>(sweep));
    case View::launches: return *(view = std::make_unique<LaunchesView>());
    default: return *(view = std::make_unique<GridView>(camera));
  }
}

void Stage::draw_pictures(float height) {
  const bool two = session_.pinned() && session_.setup.view != View::sweep;
  const auto half = [&](const char* name, const Scene& scene, Views& views, float width) {
    ImGui::BeginChild(name, {width, height}, 0, fixed_child);
    if (two) {
      badge(name, scene.live ? Tone::accent : Tone::muted);
      ImGui::SameLine();
      ImGui::AlignTextToFramePadding();
      text(fitted(describe_launch(scene.result()), ImGui::GetContentRegionAvail().x), Tone::muted);
    }
    view_in(views).draw(scene);
    ImGui::EndChild();
    mark_item(name);
  };
  if (two) {
    half("pinned", Scene::pinned(session_), pinned_, std::floor(ImGui::GetContentRegionAvail().x / 2) - px(12));
    const ImVec2 top(ImGui::GetItemRectMax().x + px(12), ImGui::GetItemRectMin().y);
    ImGui::GetWindowDrawList()->AddLine(top, {top.x, ImGui::GetItemRectMax().y}, colors().border);
    ImGui::SameLine(0, px(24));
  }
  half("now", Scene::current(session_), current_, 0);
}

void Stage::draw_placeholder() {
  if (session_.setup.source.file.empty()) {
    return empty_state("No kernel is open",
                       "This view shows a kernel. Choose one from Lessons, or drop a .cu file on the window.");
  }
  if (const auto& failure = session_.failure()) {
    return empty_state(failure->diagnostics.empty() ? "This cannot run" : "This does not compile",
                       as_sentence(failure->message));
  }
  if (session_.was_cancelled()) {
    if (button("Run again")) session_.rerun();
    return empty_state("Cancelled", "Change anything, or press Run again.");
  }
  if (session_.busy_for() > 400ms) draw_progress(session_);
  empty_state(fmt::format("Compiling and running {}…", session_.setup.source.file.filename().string()), "");
}

void Stage::draw_tools() {
  const bool working = session_.busy_for() > 400ms;
  const std::optional<Caveat> caveat = caveat_of(session_);
  const float right = px(62) +
                      (working                    ? px(140)
                       : session_.was_cancelled() ? px(92)
                                                  : 0) +
                      (caveat ? text_size(caveat->label).x + px(20) : 0);
  // The stepper keeps its width whatever comes and goes on the right.
  const float room = ImGui::GetContentRegionAvail().x;
  ImGui::BeginChild("tools", {std::max(room - right - px(8), 1.F), ImGui::GetFrameHeight()}, 0, fixed_child);
  switch (session_.setup.view) {
    case View::grid: draw_grid_tools(session_, camera); break;
    case View::occupancy: draw_occupancy_tools(session_); break;
    case View::sweep: draw_sweep_tools(session_, sweep); break;
    case View::launches:
      ImGui::AlignTextToFramePadding();
      if (session_.result()->profile().tree)
        text("Click a launch to select its line and its thread in the first grid.", Tone::muted);
      break;
    default: draw_step_bar(session_, room - px(200));
  }
  ImGui::EndChild();
  ImGui::SameLine();
  if (working) draw_progress(session_);
  if (!working && session_.was_cancelled() && button("Run again")) session_.rerun();
  if (working || session_.was_cancelled()) ImGui::SameLine();
  if (caveat) {
    badge(caveat->label, caveat->tone);
    hint(caveat->reason);
    ImGui::SameLine();
  }
  const char* pin = session_.pinned() ? "Unpin" : "Pin";
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x - text_size(pin).x -
                       2 * ImGui::GetStyle().FramePadding.x);
  if (button(pin)) session_.toggle_pin();
  hint("Keep this result beside the next ones, with the differences (P).");
}

void Stage::draw() {
  if (!session_.result()) return draw_placeholder();
  draw_pictures(-ImGui::GetFrameHeightWithSpacing());
  draw_tools();
}

render::Image Stage::figure(const PictureStyle& style) const {
  if (!session_.result()) throw InputError("there is no picture to save yet");
  const Result& result = *session_.result();
  const std::optional<Caveat> caveat = caveat_of(session_);
  Stage copy(session_);
  copy.camera = camera;
  copy.sweep = sweep;
  return render_picture(style, [&] {
    copy.draw_pictures(-ImGui::GetTextLineHeightWithSpacing());
    text(fitted(fmt::format("{} · {} {}{}", describe_launch(result),
                            result.analysis.ran_on_gpu ? "run on" : "run on the CPU engine as",
                            result.analysis.device.name, caveat ? " · " + caveat->label : ""),
                ImGui::GetContentRegionAvail().x),
         Tone::muted);
  });
}

}  // namespace warpscope::ui
