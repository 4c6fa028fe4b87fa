#include "ui/model/program_output.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "timeline/text.hpp"

namespace warpscope::ui {
namespace {

constexpr std::size_t tab_width = 8;

std::string plain(std::string_view text) {
  std::string words = lower_case(text);
  std::ranges::replace(words, '_', ' ');
  return words;
}

}  // namespace

void ProgramOutput::start_line() {
  lines_.emplace_back();
  state_ = State::in_line;
  // Dropping from the middle moves the first lines, so it is done seldom.
  constexpr std::size_t batch = first_lines;
  if (lines_.size() <= first_lines + last_lines) return;
  lines_.erase(lines_.begin() + first_lines, lines_.begin() + first_lines + batch);
  left_out_ += batch;
}

void ProgramOutput::append(std::string_view bytes) {
  for (const unsigned char byte : bytes) {
    if (escape_ != Escape::none && byte >= ' ') {
      const bool goes_on = escape_ == Escape::begun ? byte == '[' : byte < '@';
      escape_ = goes_on ? Escape::in_sequence : Escape::none;
      continue;
    }
    escape_ = byte == '\x1b' ? Escape::begun : Escape::none;
    if (byte == '\r' && state_ == State::in_line) state_ = State::after_return;
    if (byte < ' ' && byte != '\n' && byte != '\t') continue;
    if (state_ == State::new_line) start_line();
    if (byte == '\n') {
      state_ = State::new_line;
      continue;
    }
    if (std::exchange(state_, State::in_line) == State::after_return) lines_.back().clear();
    // A fold comes between characters, unless the bytes are no text.
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (lines_.back().size() >= line_bytes + (continues_character ? 3 : 0)) start_line();
    std::string& line = lines_.back();
    if (byte == '\t') {
      line.append(tab_width - line.size() % tab_width, ' ');
    } else {
      line += static_cast<char>(byte);
    }
  }
}

std::string ProgramOutput::row(std::size_t index) const {
  if (left_out_ == 0 || index < first_lines) return lines_[index];
  return index == first_lines ? "… " + counted(left_out_, "line") + " left out …" : lines_[index - 1];
}

std::string ProgramOutput::text() const {
  std::string all;
  for (std::size_t index = 0; index < rows(); ++index) all += row(index) + '\n';
  return all;
}

std::size_t ProgramOutput::lines_with(std::string_view words) const {
  const std::string wanted = plain(words);
  return std::ranges::count_if(lines_,
                               [&](const std::string& line) { return plain(line).find(wanted) != std::string::npos; });
}

std::optional<double> ProgramOutput::number_after(std::string_view words) const {
  const std::string wanted = plain(words);
  for (const std::string& line : lines_ | std::views::reverse) {
    const std::size_t at = plain(line).find(wanted);
    std::size_t digit = at == std::string::npos ? at : line.find_first_of("0123456789", at + wanted.size());
    if (digit == std::string::npos) continue;
    if (digit > 0 && line[digit - 1] == '-') --digit;
    double number = 0;
    std::from_chars(&line[digit], line.data() + line.size(), number);
    return number;
  }
  return std::nullopt;
}

}  // namespace warpscope::ui
