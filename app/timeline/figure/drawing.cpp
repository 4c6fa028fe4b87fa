#include "timeline/figure/drawing.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace warpscope::timeline {

std::string DrawingStyle::fit(std::string_view words, float width, float size, bool bold) const {
  // No glyph is under a pixel wide, nor over four bytes long.
  std::string line(words.substr(0, 4 * static_cast<std::size_t>(std::max(width, 0.F))));
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
  if (line.size() == words.size() && measure(line, size, bold) <= width) return line;
  const auto cut = [&](std::size_t bytes) {
    while (bytes > 0 && (line[bytes] & 0xC0) == 0x80) --bytes;
    return line.substr(0, bytes) + "…";
  };
  const auto lengths = std::views::iota(std::size_t{0}, line.size());
  const auto too_long = std::ranges::partition_point(
      lengths, [&](std::size_t bytes) { return measure(cut(bytes), size, bold) <= width; });
  const auto fitting = static_cast<std::size_t>(too_long - lengths.begin());
  return fitting < 3 ? "" : cut(fitting - 1);
}

Color blend(Color from, Color to, float share) {
  Color result = 0;
  for (const int shift : {0, 8, 16, 24})
    result |= static_cast<Color>(std::lround(std::lerp(from >> shift & 0xFF, to >> shift & 0xFF, share))) << shift;
  return result;
}

std::array<Point, 2> barbs(const Drawing::Line& arrow) {
  const float angle = std::atan2(arrow.from.y - arrow.to.y, arrow.from.x - arrow.to.x);
  const auto barb = [&](float turn) {
    return Point{arrow.to.x + 6 * arrow.width * std::cos(angle + turn),
                 arrow.to.y + 6 * arrow.width * std::sin(angle + turn)};
  };
  return {barb(-0.45F), barb(0.45F)};
}

}  // namespace warpscope::timeline
