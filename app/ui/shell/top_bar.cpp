// The part of Shell that offers commands: the top bar, its menus and the keys.

#include <algorithm>

#include "analysis/capture.hpp"
#include "analysis/line_counts.hpp"
#include "base/files.hpp"
#include "lessons/setup_file.hpp"
#include "timeline/text.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/panels/step_bar.hpp"
#include "ui/shell/shell.hpp"

namespace warpscope::ui {
namespace {

/// A word in the bar. Returns whether it was clicked.
bool bar_item(const std::string& name, const std::string& label, bool selected, float padding) {
  const ScopedFont font(selected ? Face::bold : Face::regular);
  const ImVec2 at = ImGui::GetCursorScreenPos();
  float width = 0;
  {
    const ScopedFont widest(Face::bold);
    width = text_size(label).x + 2 * padding;
  }
  const Rect box{at, at + ImVec2(width, px(26))};
  const bool pressed = ImGui::InvisibleButton(name.c_str(), box.size());
  mark_item(name);
  if (selected || ImGui::IsItemHovered()) {
    ImGui::GetWindowDrawList()->AddRectFilled(
        box.min, box.max, selected ? mix(colors().panel, colors().accent, 0.24F) : colors().panel, px(5));
  }
  draw_text(box.center(), label, selected || ImGui::IsItemHovered() ? colors().text : colors().muted, {0.5F, 0.5F});
  ImGui::SameLine(0, px(2));
  return pressed;
}

void menu(const char* name, const std::function<void()>& contents) {
  const ImVec2 below = ImGui::GetCursorScreenPos() + ImVec2(0, px(29));
  if (bar_item(name, name, ImGui::IsPopupOpen(name), px(6))) ImGui::OpenPopup(name);
  ImGui::SetNextWindowPos(below);
  ImGui::SetNextWindowSizeConstraints({px(220), 0}, ImGui::GetIO().DisplaySize - below - ImVec2(px(8), px(8)));
  if (!ImGui::BeginPopup(name)) return;
  contents();
  ImGui::EndPopup();
}

bool item(const char* label, const char* keys = nullptr, bool enabled = true) {
  const bool chosen = ImGui::MenuItem(label, keys, false, enabled);
  mark_item(label);
  return chosen;
}

void draw_logo(ImVec2 at) {
  for (int i = 0; i < 16; ++i) {
    const int row = i / 4;
    const ImVec2 corner = at + ImVec2(i % 4, row) * px(5);
    ImGui::GetWindowDrawList()->AddRectFilled(corner, corner + ImVec2(px(4), px(4)),
                                              logo_color(i % 4, row) != 0 ? logo_color(i % 4, row) : colors().border);
  }
}

}  // namespace

void Shell::draw_top_bar(Rect bar) {
  draw_logo(bar.min + ImVec2(px(8), px(4)));
  {
    const ScopedFont font(Face::bold, 16);
    draw_text({bar.min.x + px(34), bar.center().y}, "Warpscope", colors().text, {0, 0.5F});
  }
  ImGui::SetCursorScreenPos(bar.min + ImVec2(px(124), 0));
  menu("Lessons", [&] { browser_.draw(); });
  menu("File", [&] { draw_file_menu(); });
  menu("View", [&] { draw_view_menu(); });

  const bool roomy = bar.size().x > px(1100);
  ImGui::SetCursorScreenPos({std::max(ImGui::GetCursorScreenPos().x, roomy ? bar.min.x + px(296) : 0), bar.min.y});
  const bool has_tree = session_.result() && session_.result()->profile().tree;
  for (const auto& [view, name] : magic_enum::enum_entries<View>()) {
    if (view == View::launches && !has_tree && session_.setup.view != view) continue;
    const std::string label = as_sentence(std::string(name)).substr(0, name.size());
    if (bar_item(fmt::format("view/{}", name), label, session_.setup.view == view, px(roomy ? 10 : 3)))
      session_.setup.view = view;
  }
  const float used = ImGui::GetCursorScreenPos().x;
  const float button_left = bar.max.x - text_size("Screenshot").x - px(16);
  if (button_left < used) return ImGui::NewLine();
  ImGui::SetCursorScreenPos({button_left, bar.min.y + px(1)});
  if (button("Screenshot")) take_screenshot();
  if (!wants_screenshot_) hint("Save a PNG in the current folder (F12). File > Export picture has sizes and themes.");

  std::string status = engine_status(session_);
  const Result* result = session_.setup.view != View::timeline ? session_.result().get() : nullptr;
  if (result != nullptr && !result->partial)
    status += " · " + timeline::format_time(1e6 * result->profile().analysis_ms);
  const ScopedFont font(Face::regular, 14);
  const Rect room{{used + px(8), bar.min.y}, {button_left - px(12), bar.max.y}};
  if (room.size().x < px(40)) return;
  draw_text({room.max.x, room.center().y}, fitted(status, room.size().x), colors().muted, {1, 0.5F});
  pointer_area("status", room);
  hint(result != nullptr ? status + "\nThe time is for one run with counting; it is not the kernel's own." : status);
}

void Shell::copy_command_line(const Result& result) {
  std::filesystem::path capture;
  if (result.job.launch.capture) {
    capture = render::unused_path(std::filesystem::current_path(), "launch", capture_extension + 1);
    write_capture(*result.job.launch.capture, capture);
  }
  const std::string line =
      lessons::command_line({.source = result.job.source,
                             .launch = capture.empty() ? result.analysis.stated : result.job.launch,
                             .show = result.job.show,
                             .device = result.job.device,
                             .run = {.step_limit = result.job.step_limit}},
                            capture);
  ImGui::SetClipboardText(line.c_str());
  session_.notify(fmt::format("Copied{}{}: {}",
                              result.job.source.edits.empty() ? "" : " (it does not see unsaved edits)",
                              result.job.launches > 1 ? " (it runs the first launch only)" : "", line));
}

void Shell::draw_file_menu() {
  const std::shared_ptr<const Result> result = session_.result();
  const std::string stem = session_.lesson()                    ? session_.lesson()->id
                           : session_.setup.source.file.empty() ? "warpscope"
                                                                : session_.setup.source.file.stem().string();
  if (item("Open…", "Ctrl+O")) ask_to_open();
  if (ImGui::BeginMenu("Open recent", !settings_.recent_files.empty())) {
    for (const std::filesystem::path& file : std::vector(settings_.recent_files)) {
      if (ImGui::MenuItem(file.c_str())) open(file);
    }
    ImGui::EndMenu();
  }
  ImGui::Separator();
  if (item("Save source", "Ctrl+S", !session_.setup.source.edits.empty())) save_source();
  if (item("Save setup…")) {
    files_.ask_to_save("Save the source, launch, view and selection", stem + ".warpscope.toml",
                       [this](const auto& file) {
                         if (file.extension() != ".toml") throw InputError("a setup's name must end in .toml");
                         lessons::save_setup(session_.setup, file);
                         session_.notify("Saved " + file.string(), Tone::good);
                       });
  }
  if (item("Copy command line", nullptr, result != nullptr)) session_.attempt([&] { copy_command_line(*result); });
  ImGui::Separator();
  if (item("Screenshot##menu", "F12")) take_screenshot();
  if (item("Export picture…", "Ctrl+E")) ask_to_export();
  if (item("Export counts by line…", nullptr, result && !result->partial)) {
    files_.ask_to_save("Save each line's counts as CSV", stem + ".csv", [this, result](const auto& file) {
      write_file_atomically(file, line_counts_csv(*result->analysis.program, result->profile()));
      session_.notify("Saved " + file.string(), Tone::good);
    });
  }
  ImGui::Separator();
  if (item("Quit", "Ctrl+Q")) ask_to_close();
}

void Shell::draw_view_menu() {
  ImGui::Dummy({px(240), 0});
  choice("theme", settings_.theme);
  constexpr std::array zooms{1.F, 1.25F, 1.5F, 2.F};
  auto chosen = static_cast<std::size_t>(std::ranges::find(zooms, settings_.zoom) - zooms.begin());
  if (choice("text size", chosen, std::array<std::string, 4>{"100%", "125%", "150%", "200%"}))
    settings_.zoom = zooms[chosen];
  ImGui::Separator();
  if (item("Reset the layout"))
    settings_ = {.theme = settings_.theme, .window = settings_.window, .recent_files = settings_.recent_files};
  if (item("Keys", "?")) popup_to_open_ = "keys";
}

void Shell::handle_keys() {
  if (ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup)) return;
  const auto chord = [](ImGuiKeyChord key) { return ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | key); };
  if (chord(ImGuiKey_O)) ask_to_open();
  if (chord(ImGuiKey_S)) save_source();
  if (chord(ImGuiKey_E)) ask_to_export();
  if (chord(ImGuiKey_Q)) ask_to_close();
  if (ImGui::IsKeyPressed(ImGuiKey_F12, false)) take_screenshot();
  if (ImGui::IsKeyChordPressed(ImGuiKey_F5)) session_.attempt([&] { session_.run_program(); });
  if (ImGui::IsKeyChordPressed(ImGuiMod_Shift | ImGuiKey_F5)) session_.program().stop();
  const ImGuiIO& io = ImGui::GetIO();
  if (io.WantTextInput || io.KeyCtrl || io.KeyAlt || io.KeySuper) return;

  if (io.InputQueueCharacters.contains('?')) popup_to_open_ = "keys";
  for (const View view : magic_enum::enum_values<View>()) {
    if (ImGui::IsKeyPressed(static_cast<ImGuiKey>(ImGuiKey_1 + static_cast<int>(view)), false))
      session_.setup.view = view;
  }
  if (session_.setup.view == View::timeline || !session_.result()) return;
  // A slider under the pointer owns the arrow keys.
  const auto pressed = [](ImGuiKey key) { return key_is_free(key) && ImGui::IsKeyPressed(key); };
  if (pressed(ImGuiKey_RightArrow) || pressed(ImGuiKey_Period)) session_.step(1);
  if (pressed(ImGuiKey_LeftArrow) || pressed(ImGuiKey_Comma)) session_.step(-1);
  if (pressed(ImGuiKey_Space)) toggle_playing(session_);
  if (pressed(ImGuiKey_P)) session_.toggle_pin();
  if (pressed(ImGuiKey_Escape)) {
    session_.setup.selection = {.block = session_.setup.selection.block};
    session_.playing = false;
  }
  const Launch& launch = session_.result()->launch();
  if (const int way = int{pressed(ImGuiKey_DownArrow)} - int{pressed(ImGuiKey_UpArrow)}; way != 0) {
    session_.select_warp((Scene::current(session_).warp() + launch.warps_per_block() + way) % launch.warps_per_block());
  }
  if (const int way = int{pressed(ImGuiKey_PageDown)} - int{pressed(ImGuiKey_PageUp)}; way != 0) {
    session_.select_block((session_.setup.selection.block + launch.grid.count() + way) % launch.grid.count());
  }
}

}  // namespace warpscope::ui
