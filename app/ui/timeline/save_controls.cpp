#include "ui/timeline/save_controls.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "timeline/trace_file.hpp"
#include "ui/kit/widgets.hpp"

namespace warpscope::ui {

using timeline::Scene;

void SaveControls::draw_trace_button(const Scene& scene) {
  if (scene.sheets.empty() || !button("Save trace")) return;
  try {
    const std::filesystem::path file = render::unused_path(".", "timeline", "json");
    write_trace(scene.sheets.front()->trace, file);
    message_ = "Saved " + file.string();
  } catch (const InputError& failure) {
    message_ = failure.what();
  }
}

void SaveControls::draw_frames_switch(const Scene& scene) {
  ImGui::BeginDisabled(scene.sheets.empty() || (!is_recording_ && recorder_ && recorder_->busy()));
  if (toggle("Save a frame for each change", is_recording_) && is_recording_)
    record([&] { recorder_.emplace(".", PictureStyle{.theme = Gui::current().theme()}).add(scene); });
  ImGui::EndDisabled();
  hint("Numbered PNG files and an animated GIF, in a new folder");
}

void SaveControls::draw_message() const {
  if (!message_.empty()) paragraph(message_, Tone::muted);
}

void SaveControls::scene_changed(const Scene& scene) {
  if (is_recording_) recorder_->add(scene);
}

bool SaveControls::work() {
  if (!recorder_ || !recorder_->busy()) return false;
  record([&] {
    recorder_->work();
    message_ =
        fmt::format("{} and animation.gif in {}", counted(recorder_->frames(), "frame"), recorder_->folder().string());
  });
  return true;
}

void SaveControls::record(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& failure) {
    message_ = failure.what();
    is_recording_ = false;
    recorder_.reset();
  }
}

}  // namespace warpscope::ui
