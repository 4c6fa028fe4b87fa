#pragma once

#include <deque>
#include <filesystem>
#include <future>

#include "timeline/figure/scene.hpp"
#include "ui/kit/offscreen.hpp"
#include "ui/timeline/animation.hpp"

namespace warpscope::ui {

/// Saves scenes as frame-001.png, frame-002.png and so on in a folder, and joins them there as animation.gif.
/// Scenes are drawn on the caller's thread, and compressed and written on another.
class FrameRecorder {
 public:
  /// Makes a new numbered folder in `parent`. Throws InputError.
  FrameRecorder(const std::filesystem::path& parent, const PictureStyle& style);

  void add(timeline::Scene scene);
  /// Starts on the next scene if the last has been written. Throws InputError.
  void work();
  bool busy() const { return !waiting_.empty() || writing_.valid(); }

  const std::filesystem::path& folder() const { return folder_; }
  std::size_t frames() const { return frames_; }

 private:
  std::filesystem::path folder_;
  PictureStyle style_;
  std::deque<timeline::Scene> waiting_;
  std::size_t frames_ = 0;
  Animation animation_;
  /// Last, so that it is waited for before what it uses goes.
  std::future<void> writing_;
};

}  // namespace warpscope::ui
