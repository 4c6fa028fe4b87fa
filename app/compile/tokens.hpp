#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Just enough of C++'s lexical rules to find includes and top-level declarations. The compilers do the rest.
namespace warpscope {

/// It may be part of an identifier.
bool is_word_character(char c);

/// The same lines with comments removed and typographic spaces made plain. Literals are left alone.
std::string without_comments(std::string_view text);

struct Token {
  enum class Kind : std::uint8_t { word, literal, symbol, directive };

  Kind kind = Kind::symbol;
  /// A view into the code. A symbol is one character, or `::`; a directive is whole, from its `#`.
  std::string_view text;
  std::uint32_t line = 0;

  bool operator==(std::string_view other) const { return text == other; }
};

/// `code` has no comments.
std::vector<Token> tokenize(std::string_view code);

/// Puts `text`, padded with spaces, in the place of a token of `code`. Lines and offsets stay as they are.
void overwrite(std::string& code, const Token& token, std::string_view text);

/// The tokens of a directive after its `#`.
inline std::vector<Token> directive_parts(const Token& directive) { return tokenize(directive.text.substr(1)); }

}  // namespace warpscope
