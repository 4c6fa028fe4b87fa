#include "ui/timeline/animation.hpp"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "base/error.hpp"

namespace warpscope::ui {
namespace {

constexpr int frame_centiseconds = 60;
constexpr int palette_size = 256;

void require(bool succeeded) {
  if (!succeeded) throw InputError("cannot encode the animation");
}

GifColorType gif_color(std::uint32_t pixel) {
  return {static_cast<GifByteType>(pixel), static_cast<GifByteType>(pixel >> 8), static_cast<GifByteType>(pixel >> 16)};
}

/// A figure is mostly flat colour, which keeps its exact value; only the edges of text take the nearest.
std::vector<GifByteType> to_indices(const render::Image& image, std::array<GifColorType, palette_size>& palette) {
  std::unordered_map<std::uint32_t, std::size_t> counts;
  for (const std::uint32_t pixel : image.pixels) ++counts[pixel];
  std::vector<std::pair<std::size_t, std::uint32_t>> by_count;
  by_count.reserve(counts.size());
  for (const auto& [pixel, count] : counts) by_count.emplace_back(count, pixel);
  std::ranges::sort(by_count, std::greater());
  for (std::size_t index = 0; index < palette.size(); ++index)
    palette.at(index) = gif_color(by_count[std::min(index, by_count.size() - 1)].second);

  std::unordered_map<std::uint32_t, GifByteType> nearest;
  for (const auto& [count, pixel] : by_count) {
    const auto distance = [wanted = gif_color(pixel)](const GifColorType& color) {
      return std::abs(color.Red - wanted.Red) + std::abs(color.Green - wanted.Green) +
             std::abs(color.Blue - wanted.Blue);
    };
    nearest[pixel] = std::ranges::min_element(palette, {}, distance) - palette.begin();
  }
  std::vector<GifByteType> indices(image.pixels.size());
  std::ranges::transform(image.pixels, indices.begin(), [&](std::uint32_t pixel) { return nearest[pixel]; });
  return indices;
}

int append_bytes(GifFileType* file, const GifByteType* bytes, int count) {
  static_cast<std::string*>(file->UserData)->append(bytes, bytes + count);
  return count;
}

}  // namespace

Animation::Animation(render::Size size)
    : file_(EGifOpen(&bytes_, append_bytes, nullptr), [](GifFileType* file) { EGifCloseFile(file, nullptr); }) {
  require(file_ != nullptr);
  EGifSetGifVersion(file_.get(), true);
  constexpr std::array<GifByteType, 3> loop_for_ever{1, 0, 0};
  require(EGifPutScreenDesc(file_.get(), size.width, size.height, 8, 0, nullptr) == GIF_OK &&
          EGifPutExtensionLeader(file_.get(), APPLICATION_EXT_FUNC_CODE) == GIF_OK &&
          EGifPutExtensionBlock(file_.get(), 11, "NETSCAPE2.0") == GIF_OK &&
          EGifPutExtensionBlock(file_.get(), loop_for_ever.size(), loop_for_ever.data()) == GIF_OK &&
          EGifPutExtensionTrailer(file_.get()) == GIF_OK);
}

void Animation::add(const render::Image& image) {
  std::array<GifColorType, palette_size> palette{};
  std::vector<GifByteType> indices = to_indices(image, palette);
  const ColorMapObject map{palette_size, 8, false, palette.data()};
  const GraphicsControlBlock control{DISPOSE_DO_NOT, false, frame_centiseconds, NO_TRANSPARENT_COLOR};
  std::array<GifByteType, 4> packed{};
  EGifGCBToExtension(&control, packed.data());
  require(EGifPutExtension(file_.get(), GRAPHICS_EXT_FUNC_CODE, packed.size(), packed.data()) == GIF_OK &&
          EGifPutImageDesc(file_.get(), 0, 0, image.size.width, image.size.height, false, &map) == GIF_OK &&
          EGifPutLine(file_.get(), indices.data(), static_cast<int>(indices.size())) == GIF_OK);
}

std::string Animation::bytes() const { return bytes_ + ';'; }  // With the trailer that closing would write.

}  // namespace warpscope::ui
