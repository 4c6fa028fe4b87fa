#include "compile/tokens.hpp"

#include <algorithm>
#include <array>

namespace warpscope {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::size_t word_length(std::string_view rest) {
  return std::ranges::find_if_not(rest, is_word_character) - rest.begin();
}

/// The length of the number, string or character literal at the start of `rest`, or 0. A quote that its line does not
/// close, as in `#error don't`, is no literal.
std::size_t literal_length(std::string_view rest) {
  if (is_digit(rest[0]))
    return std::ranges::find_if(rest, [](char c) { return !is_word_character(c) && c != '.' && c != '\''; }) -
           rest.begin();
  for (const std::string_view prefix : {"R\"", "u8R\"", "uR\"", "UR\"", "LR\""}) {
    if (!rest.starts_with(prefix)) continue;
    const std::size_t open = rest.substr(0, 24).find('(');
    if (open == std::string_view::npos) return 0;
    const std::string closer = ")" + std::string(rest.substr(prefix.size(), open - prefix.size())) + '"';
    const std::size_t close = rest.find(closer, open);
    return close == std::string_view::npos ? rest.size() : close + closer.size();
  }
  if (rest[0] != '"' && rest[0] != '\'') return 0;
  for (std::size_t i = 1; i < rest.size() && rest[i] != '\n'; i += rest[i] == '\\' ? 2 : 1)
    if (rest[i] == rest[0]) return i + 1;
  return 0;
}

/// The length of the backslash and line end at the start of `rest`, or 0. Compilers allow blanks between the two.
std::size_t splice_length(std::string_view rest) {
  if (rest[0] != '\\') return 0;
  const std::size_t end = rest.find_first_not_of(" \t", 1);
  return end != std::string_view::npos && rest[end] == '\n' ? end + 1 : 0;
}

std::size_t odd_space_length(std::string_view rest) {
  static constexpr std::array<std::string_view, 16> spaces{"\u00a0", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
                                                           "\u2007", "\u2008", "\u2009", "\u200a", "\u200b", "\u202f",
                                                           "\u2060", "\u3000", "\ufeff", "\x1a"};
  if (is_ascii(rest[0]) && rest[0] != '\x1a') return 0;
  const auto* space = std::ranges::find_if(spaces, [&](std::string_view s) { return rest.starts_with(s); });
  return space != spaces.end() ? space->size() : 0;
}

std::size_t comment_length(std::string_view rest) {
  if (rest.starts_with("/*")) {
    const std::size_t close = rest.find("*/", 2);
    return close == std::string_view::npos ? 0 : close + 2;
  }
  if (!rest.starts_with("//")) return 0;
  std::size_t end = 2;
  while (end < rest.size() && rest[end] != '\n') {
    // A backslash straight after a non-ASCII letter is the second half of a Chinese or Japanese character that was
    // decoded wrongly. Taking it as a splice would swallow the next line.
    const std::size_t splice = is_ascii(rest[end - 1]) ? splice_length(rest.substr(end)) : 0;
    end += std::max<std::size_t>(splice, 1);
  }
  return end;
}

std::size_t directive_length(std::string_view rest) {
  std::size_t end = 0;
  while (end < rest.size() && rest[end] != '\n') end += std::max<std::size_t>(splice_length(rest.substr(end)), 1);
  return end;
}

}  // namespace

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

std::string without_comments(std::string_view text) {
  std::string code;
  code.reserve(text.size() + 1);
  bool line_is_blank = true;
  bool in_directive = false;
  while (!text.empty()) {
    std::size_t length = std::max(comment_length(text), odd_space_length(text));
    if (length == 0 && text.starts_with("/*")) break;  // It never ends, which the compiler reports.
    if (length > 0) {
      code += ' ';
      for (auto lines = std::ranges::count(text.substr(0, length), '\n'); lines > 0; --lines)
        code += in_directive ? "\\\n" : "\n";
    } else {
      length = literal_length(text);
      if (length == 0) length = std::max({word_length(text), splice_length(text), std::size_t{1}});
      code += text.substr(0, length);
      if (line_is_blank && text[0] == '#') in_directive = true;
      if (text[0] == '\n') in_directive = false;
      line_is_blank = text[0] == '\n' || (line_is_blank && (text[0] == ' ' || text[0] == '\t'));
    }
    text.remove_prefix(length);
  }
  return code.append(text) + '\n';
}

void overwrite(std::string& code, const Token& token, std::string_view text) {
  char* at = &code[token.text.data() - code.data()];
  for (std::size_t i = 0; i < token.text.size(); ++i)
    if (at[i] != '\n') at[i] = i < text.size() ? text[i] : ' ';
}

std::vector<Token> tokenize(std::string_view code) {
  std::vector<Token> tokens;
  std::uint32_t line = 1;
  while (!code.empty()) {
    std::size_t length = 1;
    const auto add = [&](Token::Kind kind, std::size_t size) {
      tokens.push_back({kind, code.substr(0, size), line});
      length = size;
    };
    if (code[0] == '#')
      add(Token::Kind::directive, directive_length(code));
    else if (const std::size_t literal = literal_length(code); literal > 0)
      add(Token::Kind::literal, literal);
    else if (is_word_character(code[0]))
      add(Token::Kind::word, word_length(code));
    else if (static_cast<unsigned char>(code[0]) > ' ' && code[0] != '\\')
      add(Token::Kind::symbol, code.starts_with("::") ? 2 : 1);
    line += std::ranges::count(code.substr(0, length), '\n');
    code.remove_prefix(length);
  }
  return tokens;
}

}  // namespace warpscope
