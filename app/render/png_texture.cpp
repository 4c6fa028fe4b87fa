#include "render/png_texture.hpp"

#include <png.h>

#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "render/gl_checks.hpp"

namespace warpscope::render {

PngTexture::PngTexture(const std::filesystem::path& file) {
  constexpr std::uint64_t limit_bytes = std::uint64_t{32} << 20;
  const std::string bytes = read_file(file, limit_bytes);
  png_image header{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&header, png_image_free);
  const auto check = [&](int succeeded) {
    if (succeeded == 0) throw InputError("cannot read {}: {}", file.string(), header.message);
  };
  check(png_image_begin_read_from_memory(&header, bytes.data(), bytes.size()));
  size = {static_cast<int>(header.width), static_cast<int>(header.height)};
  check_image_size(size);
  header.format = PNG_FORMAT_RGBA;
  std::vector<std::uint32_t> pixels(std::size_t{header.width} * header.height);
  check(png_image_finish_read(&header, nullptr, pixels.data(), 0, nullptr));

  glBindTexture(GL_TEXTURE_2D, texture.get());
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, size.width, size.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
  glGenerateMipmap(GL_TEXTURE_2D);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
  check_opengl("show " + file.string());
}

}  // namespace warpscope::render
