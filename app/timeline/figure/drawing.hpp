#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "timeline/figure/sheet.hpp"

namespace warpscope::timeline {

/// Red in the lowest byte, then green, blue and alpha.
using Color = std::uint32_t;

struct Point {
  float x = 0;
  float y = 0;
};

struct Area {
  float left = 0, top = 0, right = 0, bottom = 0;

  float width() const { return right - left; }
  float height() const { return bottom - top; }
  float middle() const { return (top + bottom) / 2; }
  bool contains(Point point) const { return point.x >= left && point.x < right && point.y >= top && point.y < bottom; }
};

/// Something in a scene: one item, or `count` neighbours too narrow to tell apart, of which this is the first.
struct Item {
  std::size_t sheet = 0;
  ItemKind kind = ItemKind::operation;
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  friend bool operator==(const Item&, const Item&) = default;
};

/// A picture as plain records in pixels, which the window, PNG and SVG all paint: lines under boxes, then arrows, then
/// labels.
struct Drawing {
  struct Line {
    Point from, to;
    Color color = 0;
    float width = 1;
  };
  struct Box {
    Area area;
    Color fill = 0;
    Color hatch = 0;
    Color outline = 0;
    std::optional<Item> item;
  };
  struct Label {
    /// `at.y` is the middle of the line. `align` is 0 where `at.x` is its left end, 0.5 its centre, 1 its right end.
    Point at;
    std::string text;
    Color color = 0;
    /// At 100% scale.
    float size = 13;
    float align = 0;
    bool bold = false;
  };

  std::vector<Line> lines;
  std::vector<Box> boxes;
  std::vector<Line> arrows;
  std::vector<Label> labels;
};

struct DrawingStyle {
  Color background = 0, grid = 0, text = 0, muted = 0, accent = 0, good = 0, warning = 0;
  float scale = 1;
  /// The width in pixels of text of a Label's size.
  std::function<float(std::string_view text, float size, bool bold)> measure;

  /// `text`, cut with an ellipsis to at most `width` pixels.
  std::string fit(std::string_view text, float width, float size, bool bold = false) const;
};

/// `from` at 0, `to` at 1.
Color blend(Color from, Color to, float share);

/// An arrow's two barbs.
std::array<Point, 2> barbs(const Drawing::Line& arrow);

}  // namespace warpscope::timeline
