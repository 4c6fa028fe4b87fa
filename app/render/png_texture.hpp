#pragma once

#include <filesystem>

#include "render/gl_objects.hpp"

namespace warpscope::render {

/// A PNG file as a texture that can be drawn smaller than it is.
struct PngTexture {
  /// Throws InputError.
  explicit PngTexture(const std::filesystem::path& file);

  GlTexture texture;
  Size size;
};

}  // namespace warpscope::render
