#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/instruction.hpp"

namespace warpscope::ptx {

struct Token {
  /// A `word` is a dot and a name, such as `.global` or `.shared::cta`; its text leaves the dot out.
  enum class Kind : std::uint8_t { end, name, word, number, string, mark };

  Kind kind = Kind::end;
  std::string_view text;
  std::uint32_t line = 1;
};

/// Tokens of a PTX text, one ahead. Every failure is an InputError that names the line.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { take(); }

  const Token& next() const { return next_; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  bool at(char mark) const { return at(Token::Kind::mark) && next_.text.front() == mark; }
  Token take();

  bool accept(char mark);
  bool accept_word(std::string_view word);
  void expect(char mark);
  std::string_view expect(Token::Kind kind);
  /// An optionally negated number, as an immediate operand.
  Operand expect_literal();
  std::uint64_t expect_integer();
  /// With its escapes undone.
  std::string expect_string();
  /// Passes the next semicolon.
  void skip_statement();

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void skip_blanks();
  char peek(std::size_t ahead = 0) const { return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0'; }
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

  std::string_view text_;
  std::size_t position_ = 0;
  std::uint32_t line_ = 1;
  Token next_;
};

}  // namespace warpscope::ptx
