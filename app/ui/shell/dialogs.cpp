// The part of Shell that asks questions.

#include "base/files.hpp"
#include "ui/shell/shell.hpp"

namespace warpscope::ui {
namespace {

void draw_keys() {
  constexpr auto keys = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"1 to 8", "Choose a view"},
      {"← → or , .", "Step through the block; ← → nudge a slider under the pointer"},
      {"Space", "Play or pause"},
      {"↑ ↓", "Previous or next warp"},
      {"Page Up, Page Down", "Previous or next block"},
      {"Esc", "Clear the selection"},
      {"Wheel, or W and S", "Zoom"},
      {"Drag, or A and D", "Pan"},
      {"F", "Fit"},
      {"P", "Pin this result, to compare the next ones with it"},
      {"F5, Shift+F5", "Run the file as a whole program; stop it"},
      {"Enter", "Open the launch that is selected in its timeline"},
      {"F12", "Save a screenshot"},
      {"Ctrl+O, S, E, Q", "Open, save the source, export a picture, quit"},
  });
  for (const auto& [key, meaning] : keys) fact(key, meaning);
}

}  // namespace

void Shell::ask_to_open() {
  files_.ask_to_open(settings_.recent_files.empty() ? "." : settings_.recent_files.front().parent_path(),
                     [this](const auto& file) { open_or_throw(file); });
}

void Shell::ask_to_export() {
  const auto save = [this](const std::filesystem::path& file) {
    save_figure(file, export_style_);
    session_.notify("Saved " + file.string(), Tone::good);
  };
  files_.ask_to_save("Export this view as a picture",
                     render::unused_path(".", magic_enum::enum_name(session_.setup.view), "png"), save, [this] {
                       const Range side{.min = 320, .max = render::max_image_side, .logarithmic = true};
                       slider("width##export", export_style_.size.width, side);
                       slider("height##export", export_style_.size.height, side);
                       choice("theme##export", export_style_.theme);
                     });
}

void Shell::save_source() {
  const std::filesystem::path file = panels().source.file();
  if (file.empty()) return;
  if (!Documents::is_shipped(file)) return panels().source.save();
  files_.ask_to_save("Lessons never change. Save your version as a copy", file.filename(),
                     [this, file](const auto& copy) {
                       if (Documents::is_shipped(lessons::real_path(copy)))
                         throw InputError("that folder holds the lessons themselves; choose another");
                       write_file_atomically(copy, session_.documents().text(file, session_.setup.source.edits));
                       session_.notify("Saved " + copy.string(), Tone::good);
                     });
}

void Shell::take_screenshot() {
  wants_screenshot_ = session_.setup.view != View::timeline;
  if (wants_screenshot_) return;
  session_.attempt([&] {
    const auto file = render::unused_path(std::filesystem::current_path(), "timeline", "png");
    save_figure(file, {.size = export_style_.size, .theme = settings_.theme});
    session_.notify("Saved " + file.string(), Tone::good);
  });
}

void Shell::draw_dialogs() {
  if (const char* popup = std::exchange(popup_to_open_, nullptr)) ImGui::OpenPopup(popup);
  files_.draw();
  if (begin_dialog("keys", "Keys", 600)) {
    draw_keys();
    if (button("Close##keys")) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
  }
  if (begin_dialog("close", "Save your edits before closing?", 460)) {
    for (const auto& [file, contents] : session_.setup.source.edits) paragraph(file.string(), Tone::muted);
    ImGui::Spacing();
    if (button("Save and close", true)) {
      panels().source.save();
      closed_ = !session_.has_unsaved_work();
      ImGui::CloseCurrentPopup();
    }
    ImGui::SameLine();
    if (button("Discard them")) {
      session_.setup.source.edits.clear();
      closed_ = true;
    }
    ImGui::SameLine();
    if (button("Keep working")) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
  }
}

}  // namespace warpscope::ui
