#pragma once

#include <memory>
#include <string>

#include "render/image.hpp"

struct GifFileType;

namespace warpscope::ui {

/// A looping GIF. Each frame is compressed as it is added.
class Animation {
 public:
  explicit Animation(render::Size size);
  Animation(const Animation&) = delete;
  Animation& operator=(const Animation&) = delete;

  /// The image has the animation's size.
  void add(const render::Image& image);
  /// The file with the frames so far.
  std::string bytes() const;

 private:
  std::string bytes_;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> file_;
};

}  // namespace warpscope::ui
