#include "ui/panels/code_text.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "compile/tokens.hpp"
#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

using Ink = ImU32 Palette::*;

Ink ink_of(std::string_view word) {
  static const std::set<std::string_view> keywords{
      "asm",      "auto",    "bool",     "break",  "case",   "char",     "class",     "const",   "constexpr",
      "continue", "default", "do",       "double", "else",   "enum",     "extern",    "false",   "float",
      "for",      "goto",    "if",       "inline", "int",    "long",     "namespace", "nullptr", "return",
      "short",    "signed",  "sizeof",   "static", "struct", "switch",   "template",  "true",    "typedef",
      "typename", "union",   "unsigned", "using",  "void",   "volatile", "while"};
  static const std::set<std::string_view> builtins{"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"};
  if (std::isdigit(static_cast<unsigned char>(word[0])) != 0) return &Palette::number;
  if (word[0] == '#' || keywords.contains(word)) return &Palette::keyword;
  return word.starts_with("__") || word.starts_with("atomic") || builtins.contains(word) ? &Palette::builtin
                                                                                         : &Palette::text;
}

/// Calls `paint` with each piece of a line and its ink. Returns whether the line ends inside a comment.
template <typename Paint>
bool scan(std::string_view rest, bool in_comment, const Paint& paint) {
  while (!rest.empty()) {
    std::size_t length = 1;
    Ink ink = &Palette::comment;
    if (in_comment || rest.starts_with("/*")) {
      const std::size_t close = rest.find("*/", in_comment ? 0 : 2);
      in_comment = close == std::string_view::npos;
      length = in_comment ? rest.size() : close + 2;
    } else if (rest.starts_with("//")) {
      length = rest.size();
    } else if (rest[0] == '"' || rest[0] == '\'') {
      while (length < rest.size() && rest[length] != rest[0]) length += rest[length] == '\\' ? 2 : 1;
      length = std::min(length + 1, rest.size());
      ink = &Palette::good;
    } else if (is_word_character(rest[0]) || rest[0] == '#') {
      const bool numeric = std::isdigit(static_cast<unsigned char>(rest[0])) != 0;
      while (length < rest.size() &&
             (is_word_character(rest[length]) || (numeric && (rest[length] == '.' || rest[length] == '\''))))
        ++length;
      ink = nullptr;
    } else {
      while (length < rest.size() && !is_word_character(rest[length]) &&
             std::string_view("/\"'#").find(rest[length]) == std::string_view::npos)
        ++length;
      ink = &Palette::text;
    }
    paint(rest.substr(0, length), ink);
    rest.remove_prefix(length);
  }
  return in_comment;
}

}  // namespace

bool CodeText::assign(const std::string& text) {
  if (text == text_) return false;
  text_ = text;
  lines_.clear();
  longest_ = 0;
  bool in_comment = false;
  for (std::size_t start = 0; start <= text_.size();) {
    const std::size_t end = std::min(text_.find('\n', start), text_.size());
    lines_.push_back({start, end - start, in_comment});
    const std::string_view words = line(lines_.size() - 1);
    in_comment = scan(words, in_comment, [](std::string_view, Ink) {});
    longest_ = std::max<std::size_t>(longest_, words.size() + 3 * std::ranges::count(words, '\t'));
    start = end + 1;
  }
  Gui::current().cover(text_);
  return true;
}

std::string_view CodeText::line(std::size_t index) const {
  return index < lines_.size() ? std::string_view(text_).substr(lines_[index].start, lines_[index].length) : "";
}

float CodeText::draw(ImDrawList& list, std::size_t index, ImVec2 at) const {
  scan(line(index), lines_[index].starts_in_comment, [&](std::string_view piece, Ink ink) {
    if (at.x > list.GetClipRectMax().x) return;
    const char* end = piece.data() + piece.size();
    list.AddText(at, colors().*(ink != nullptr ? ink : ink_of(piece)), &piece.front(), end);
    at.x += ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), FLT_MAX, 0, &piece.front(), end).x;
  });
  return at.x;
}

}  // namespace warpscope::ui
