#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

namespace warpscope::ui {

/// What a program has printed, as a terminal would show it but without colours. However much that is, it holds only the
/// first and the last lines.
class ProgramOutput {
 public:
  static constexpr std::size_t first_lines = 1'000;
  static constexpr std::size_t last_lines = 9'000;
  /// A longer line is folded.
  static constexpr std::size_t line_bytes = 400;

  void append(std::string_view bytes);

  /// The rows to show: one of them says how many lines are left out, if any are. They need not be valid UTF-8.
  std::size_t rows() const { return lines_.size() + (left_out_ > 0 ? 1 : 0); }
  std::string row(std::size_t index) const;
  /// All that were printed.
  std::uint64_t lines() const { return lines_.size() + left_out_; }
  std::string text() const;

  /// For lessons. Case does not matter in `words`, and an underscore stands for a space too.
  std::size_t lines_with(std::string_view words) const;
  /// The first number after the words, on the last line that has both.
  std::optional<double> number_after(std::string_view words) const;

 private:
  enum class State : std::uint8_t { new_line, in_line, after_return };
  enum class Escape : std::uint8_t { none, begun, in_sequence };

  void start_line();

  std::deque<std::string> lines_;
  std::uint64_t left_out_ = 0;
  State state_ = State::new_line;
  Escape escape_ = Escape::none;
};

}  // namespace warpscope::ui
