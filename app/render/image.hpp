#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warpscope::render {

struct Size {
  int width = 0;
  int height = 0;

  friend bool operator==(const Size&, const Size&) = default;
};

/// The longest side of a picture that we save.
inline constexpr int max_image_side = 8192;

/// Reads "1280x720". Throws InputError for anything else, and for a size that check_image_size refuses.
Size parse_size(std::string_view text);
void check_image_size(Size size);

struct Image {
  Size size;
  /// Rows from the top; each pixel's bytes are red, green, blue and alpha.
  std::vector<std::uint32_t> pixels;

  std::uint32_t at(int x, int y) const { return pixels[static_cast<std::size_t>(y) * size.width + x]; }
};

/// An opaque PNG file's bytes.
std::string encode_png(const Image& image);
/// Writes atomically; throws InputError.
void save_png(const Image& image, const std::filesystem::path& path);

/// `folder/stem-001.extension`, with the first number that no file has yet.
std::filesystem::path unused_path(const std::filesystem::path& folder, std::string_view stem,
                                  std::string_view extension);

}  // namespace warpscope::render
