#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ui/kit/gui.hpp"

namespace warpscope::ui {

inline constexpr float code_size = 15;

/// Source text split into lines, which draws any one of them in colour.
class CodeText {
 public:
  /// Returns whether it differs from the text before.
  bool assign(const std::string& text);

  /// Not counting an empty one at the end.
  std::size_t size() const { return lines_.size() - (lines_.back().length == 0 ? 1 : 0); }
  /// Counted from 0.
  std::string_view line(std::size_t index) const;
  /// In bytes, with a tab as four.
  std::size_t longest_line() const { return longest_; }

  /// Draws with the current font, and returns where the line ends.
  float draw(ImDrawList& list, std::size_t index, ImVec2 at) const;

 private:
  struct Line {
    std::size_t start = 0;
    std::size_t length = 0;
    bool starts_in_comment = false;
  };

  std::string text_;
  std::vector<Line> lines_{1};
  std::size_t longest_ = 0;
};

}  // namespace warpscope::ui
