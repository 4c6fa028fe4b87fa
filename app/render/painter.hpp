#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "render/picture.hpp"

namespace warpscope::render {

/// What decides an element's colour. In the order of buffer.frag's constants.
enum class Shade : std::uint8_t { value, pixels, block, warp, lane, touches, heat_ramp, heat_category };

/// Colours are packed as in Image.
struct PaintOptions {
  Size size;
  /// The element coordinates of the top left corner, and the elements that a pixel spans on each axis.
  std::array<double, 2> origin{};
  std::array<double, 2> span{};
  std::uint32_t slice = 0;
  /// Pixels for a line of normal weight.
  float line = 1;

  Shade shade = Shade::value;
  bool borders = true;
  /// Whether to hatch elements that nobody touched, and to dot those touched twice.
  bool mark_untouched = true;
  bool mark_touched_again = true;
  /// Tells one `heat` from another for the same picture.
  int heat_key = 0;
  std::uint32_t warps_per_bin = 1;
  std::optional<std::uint32_t> selected_block;

  std::uint32_t background = 0, empty = 0, hatch = 0, alarm = 0;
  std::array<std::uint32_t, 8> categories{};
  std::array<std::uint32_t, 9> ramp{};

  friend bool operator==(const PaintOptions&, const PaintOptions&) = default;
};

/// Draws a Picture with shaders/buffer.frag. It belongs to one context.
class Painter {
 public:
  /// Whether `paint` would leave its texture as it is.
  bool has_painted(const std::shared_ptr<const Picture>& picture, const PaintOptions& options) const {
    return painted_.lock() == picture && options == options_;
  }
  /// Returns a texture of `options.size`, with its top row first, and draws it again only when something has changed.
  /// `heat` gives a number for each bin of warps: from 0 to 1 for Shade::heat_ramp, an index for heat_category.
  /// Throws InputError.
  GLuint paint(const std::shared_ptr<const Picture>& picture, const PaintOptions& options,
               const std::function<std::vector<float>()>& heat);

 private:
  PlaneShader shader_{"buffer.frag"};
  GlBuffer heat_buffer_;
  GlTexture heat_texture_;
  std::optional<RenderTarget> target_;
  std::weak_ptr<const Picture> painted_;
  PaintOptions options_;
};

}  // namespace warpscope::render
