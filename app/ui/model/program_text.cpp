#include "ui/model/program_text.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "compile/tokens.hpp"

namespace warpscope::ui {

std::optional<std::uint32_t> line_of_main(std::string_view text) {
  if (text.find("main") == std::string_view::npos) return std::nullopt;
  const std::string code = without_comments(text);
  const std::vector<Token> tokens = tokenize(code);
  const auto found =
      std::ranges::adjacent_find(tokens, [](const Token& a, const Token& b) { return a == "main" && b == "("; });
  return found != tokens.end() ? std::optional(found->line) : std::nullopt;
}

std::vector<std::string> split_arguments(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (letter == '\\' && (quote == 0 ? next != 0 : quote == '"' && (next == '"' || next == '\\'))) {
      words.back() += text[++i];
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw InputError("the program's arguments have a {} that is never closed", quote);
  return words;
}

}  // namespace warpscope::ui
