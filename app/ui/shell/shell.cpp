#include "ui/shell/shell.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "gpu/devices.hpp"
#include "ui/model/program_runner.hpp"

namespace warpscope::ui {
namespace {

void panel(const char* name, Rect area, bool scrolls, const std::function<void()>& contents) {
  ImGui::SetCursorScreenPos(area.min);
  ImGui::PushStyleColor(ImGuiCol_ChildBg, colors().panel);
  const bool visible = ImGui::BeginChild(
      name, {std::max(area.size().x, 1.F), std::max(area.size().y, 1.F)}, ImGuiChildFlags_AlwaysUseWindowPadding,
      scrolls ? 0 : ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  ImGui::PopStyleColor();
  Gui::current().mark(name, area);
  if (visible) contents();
  ImGui::EndChild();
}

/// The gap between two panels. While it is dragged, returns the pointer's position across it.
std::optional<float> splitter(const char* name, Rect gap, int axis) {
  if (pointer_area(name, gap) || ImGui::IsItemActive()) {
    ImGui::SetMouseCursor(axis == 0 ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
    ImGui::GetWindowDrawList()->AddRectFilled(gap.min + ImVec2(px(2), px(2)), gap.max - ImVec2(px(2), px(2)),
                                              colors().accent);
  }
  return ImGui::IsItemActive() ? std::optional(ImGui::GetMousePos()[axis]) : std::nullopt;
}

}  // namespace

Shell::Panels& Shell::panels() {
  if (!panels_ || panels_->start != session_.starts()) panels_.emplace(session_);
  return *panels_;
}

void Shell::draw_controls() {
  Panels& parts = panels();
  const std::optional<lessons::Lesson>& lesson = session_.lesson();
  const bool timeline = session_.setup.view == View::timeline;
  if (session_.program().has_main() || session_.setup.program.shown) parts.program.draw_controls();
  if (session_.shows_program()) {
    if (lesson) parts.launch.draw_lesson_controls();
  } else if (timeline) {
    session_.timeline().draw_controls();
  } else if (!session_.setup.source.file.empty()) {
    parts.launch.draw();
  }
  if (!lesson || !timeline || lesson->setup.view == View::timeline) parts.lesson.draw();
  if (session_.shows_program()) parts.program.draw_launches();
}

void Shell::draw_panels(Rect area) {
  Panels& parts = panels();
  const bool program = session_.shows_program();
  const bool timeline = session_.setup.view == View::timeline;
  const bool has_source = program || (!timeline && !session_.setup.source.file.empty());
  float& lower_share = program ? settings_.program_lower_share : settings_.lower_share;
  float& source_share = program ? settings_.program_source_share : settings_.source_share;
  const float gap = px(6);
  const float left = area.min.x + std::min(px(settings_.column_width), std::round(area.size().x * 0.4F));
  const float middle = std::round(area.max.y - area.size().y * lower_share);
  const Rect lower{{left + gap, middle + gap}, area.max};
  const Rect upper{{left + gap, area.min.y}, {area.max.x, middle}};
  const float divide = std::round(lower.min.x + lower.size().x * source_share);

  panel("controls", {area.min, {left, area.max.y}}, true, [&] { draw_controls(); });
  if (program) {
    panel("stage", upper, false, [&] { parts.program.draw_picture(); });
  } else if (timeline) {
    panel("stage", upper, false, [&] { session_.timeline().draw_picture(); });
    panel("details", lower, true, [&] { session_.timeline().draw_details(); });
  } else {
    panel("stage", has_source ? upper : Rect{upper.min, lower.max}, false, [&] { parts.stage.draw(); });
  }
  if (has_source) {
    panel("source", {lower.min, {divide, lower.max.y}}, false, [&] { parts.source.draw(); });
    panel("details", {{divide + gap, lower.min.y}, lower.max}, false,
          [&] { program ? parts.program.draw_results() : parts.details.draw(); });
    if (const auto x = splitter("source splitter", {{divide, lower.min.y}, {divide + gap, lower.max.y}}, 0)) {
      source_share = std::clamp((*x - gap / 2 - lower.min.x) / lower.size().x, 0.25F, 0.8F);
    }
  }
  if (const auto x = splitter("column splitter", {{left, area.min.y}, {left + gap, area.max.y}}, 0)) {
    settings_.column_width = std::clamp((*x - gap / 2 - area.min.x) / Gui::current().scale(), 220.F, 600.F);
  }
  if (const auto y = splitter("lower splitter", {{lower.min.x, middle}, {lower.max.x, lower.min.y}}, 1)) {
    lower_share = std::clamp((area.max.y - *y + gap / 2) / area.size().y, 0.1F, 0.7F);
  }
}

void Shell::draw_notice() const {
  if (!session_.notice()) return;
  const Notice& notice = *session_.notice();
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({display.x / 2, display.y - px(24)}, ImGuiCond_Always, {0.5F, 1});
  ImGui::PushStyleColor(ImGuiCol_Border, colors().of(notice.tone));
  ImGui::PushStyleColor(ImGuiCol_WindowBg, colors().raised);
  ImGui::Begin("##notice", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoInputs | ImGuiWindowFlags_AlwaysAutoResize |
                   ImGuiWindowFlags_NoFocusOnAppearing);
  ImGui::PopStyleColor(2);
  paragraph(notice.tone == Tone::bad ? as_sentence(notice.message) : notice.message, Tone::plain, display.x * 0.7F);
  ImGui::End();
}

void Shell::draw() {
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::GetWindowDrawList()->PushClipRectFullScreen();
  ImGui::GetWindowDrawList()->AddRectFilled({0, 0}, display, colors().backdrop);
  ImGui::PushClipRect({0, 0}, display, false);
  if (const lessons::Lesson* next = panels().lesson.take_next())
    session_.attempt([&] { session_.start(lessons::opening_of(*next)); });
  panels();
  handle_keys();
  draw_top_bar({{px(6), px(7)}, {display.x - px(6), px(33)}});
  draw_panels({{px(6), px(40)}, display - ImVec2(px(6), px(6))});
  ImGui::PopClipRect();
  ImGui::GetWindowDrawList()->PopClipRect();
  draw_dialogs();
  draw_notice();
}

void Shell::open_or_throw(const std::filesystem::path& file) {
  session_.start(lessons::opening_of(file, session_.course()));
  settings_.add_recent(lessons::real_path(file));
}

void Shell::open(const std::filesystem::path& file) {
  session_.attempt([&] { open_or_throw(file); });
}

void Shell::ask_to_close() {
  closed_ = !session_.has_unsaved_work();
  popup_to_open_ = closed_ ? nullptr : "close";
}

void Shell::save_figure(const std::filesystem::path& file, const PictureStyle& style) {
  if (session_.setup.view == View::timeline) return session_.timeline().save_figure(file, style);
  if (lower_case(file.extension().string()) != ".png")
    throw InputError("this view is saved as PNG, so the name must end in .png");
  render::save_png(panels().stage.figure(style), file);
}

std::string engine_status(Session& session) {
  const record::CapturedRun* run = session.program().last();
  if (session.shows_program() && (run == nullptr || run->recording().trace.operations.empty())) return "";
  if (session.setup.view == View::timeline) return session.timeline().status();
  if (!session.result()) return "";
  const Result& result = *session.result();
  if (!result.analysis.ran_on_gpu) {
    if (session.options().engine.engine == EngineChoice::cpu) return "CPU (as asked)";
    return gpu::survey().gpus.empty() ? fmt::format("CPU ({})", gpu::survey().problem) : "CPU";
  }
  std::string_view name = result.analysis.device.name;
  if (name.starts_with("NVIDIA ")) name.remove_prefix(name.find(' ') + 1);
  return result.copy_reason.empty() ? fmt::format("{} · interop", name)
                                    : fmt::format("{} · copy ({})", name, result.copy_reason);
}

std::string window_title(Session& session) {
  const lessons::Setup& setup = session.setup;
  const std::string subject = session.lesson()
                                  ? session.lesson()->title
                                  : (setup.trace.empty() ? setup.source.file : setup.trace).filename().string();
  const std::string status = engine_status(session);
  return fmt::format("{}{} - Warpscope{}", subject, session.has_unsaved_work() ? " *" : "",
                     status.empty() ? "" : " - " + status);
}

ImU32 logo_color(int column, int row) {
  return row > 0 && row < 3 && (column < 2) != (row == 1) ? 0 : category_color(row == 2 ? 1 : 0);
}

}  // namespace warpscope::ui
