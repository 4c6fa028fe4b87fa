#include "ui/timeline/frame_recorder.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "ui/timeline/paint.hpp"

namespace warpscope::ui {
namespace fs = std::filesystem;

FrameRecorder::FrameRecorder(const fs::path& parent, const PictureStyle& style)
    : style_(style), animation_(style.size) {
  std::error_code error;
  for (int number = 1; number == 1 || error == std::errc::file_exists || !error; ++number) {
    folder_ = parent / fmt::format("timeline-frames-{:03}", number);
    if (fs::create_directory(folder_, error)) return;
  }
  throw InputError("cannot create the folder {}: {}", folder_.string(), error.message());
}

void FrameRecorder::add(timeline::Scene scene) { waiting_.push_back(std::move(scene)); }

void FrameRecorder::work() {
  if (writing_.valid()) {
    if (writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    writing_.get();
    ++frames_;
  }
  if (waiting_.empty()) return;
  const timeline::Scene scene = std::move(waiting_.front());
  waiting_.pop_front();
  writing_ = std::async(std::launch::async, [this, image = render_figure(scene, style_), last = waiting_.empty()] {
    render::save_png(image, render::unused_path(folder_, "frame", "png"));
    animation_.add(image);
    if (last) write_file_atomically(folder_ / "animation.gif", animation_.bytes());
  });
}

}  // namespace warpscope::ui
