#include "render/image.hpp"

#include <png.h>

#include <charconv>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"

namespace warpscope::render {

void check_image_size(Size size) {
  constexpr int min_side = 64;
  if (size.width < min_side || size.height < min_side || size.width > max_image_side || size.height > max_image_side) {
    throw InputError("a picture of {}x{} is not possible: each side must be from {} to {} pixels", size.width,
                     size.height, min_side, max_image_side);
  }
}

Size parse_size(std::string_view text) {
  const auto read = [](std::string_view digits, int& value) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc{} && end == digits.data() + digits.size();
  };
  Size size;
  const std::size_t cross = text.find_first_of("xX");
  if (cross == std::string_view::npos || !read(text.substr(0, cross), size.width) ||
      !read(text.substr(cross + 1), size.height)) {
    throw InputError("'{}' is not a size: write WIDTHxHEIGHT, such as 1280x720", text);
  }
  check_image_size(size);
  return size;
}

std::string encode_png(const Image& image) {
  std::vector<unsigned char> rgb(image.pixels.size() * 3);
  for (std::size_t i = 0; i < image.pixels.size(); ++i) std::memcpy(&rgb[i * 3], &image.pixels[i], 3);

  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = image.size.width;
  header.height = image.size.height;
  header.format = PNG_FORMAT_RGB;
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::string file(bytes, '\0');
  if (png_image_write_to_memory(&header, file.data(), &bytes, 0, rgb.data(), 0, nullptr) == 0) {
    throw InputError("cannot encode the picture: {}", header.message);
  }
  file.resize(bytes);
  return file;
}

void save_png(const Image& image, const std::filesystem::path& path) { write_file_atomically(path, encode_png(image)); }

std::filesystem::path unused_path(const std::filesystem::path& folder, std::string_view stem,
                                  std::string_view extension) {
  for (int number = 1;; ++number) {
    auto path = folder / fmt::format("{}-{:03}.{}", stem, number, extension);
    std::error_code ignored;
    if (!std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) return path;
  }
}

}  // namespace warpscope::render
