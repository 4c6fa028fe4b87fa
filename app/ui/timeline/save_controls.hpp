#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ui/timeline/frame_recorder.hpp"

namespace warpscope::ui {

/// The controls that save a trace, or a frame for each change, in the current folder.
class SaveControls {
 public:
  void draw_trace_button(const timeline::Scene& scene);
  void draw_frames_switch(const timeline::Scene& scene);
  /// What was saved last, or why it was not.
  void draw_message() const;

  void scene_changed(const timeline::Scene& scene);
  /// Goes on with the frames that wait. True where it has to be called again.
  bool work();

 private:
  /// A failure ends the recording.
  void record(const std::function<void()>& action);

  bool is_recording_ = false;
  std::optional<FrameRecorder> recorder_;
  std::string message_;
};

}  // namespace warpscope::ui
