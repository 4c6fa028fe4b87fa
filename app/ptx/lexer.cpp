#include "ptx/lexer.hpp"

#include <magic_enum/magic_enum.hpp>

#include <bit>
#include <charconv>

#include "base/error.hpp"

namespace warpscope::ptx {
namespace {

using Kind = Token::Kind;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_name_part(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

template <typename T, typename... Base>
bool read_all(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size();
}

std::optional<Operand> literal_of(std::string_view text) {
  Operand literal = Operand::immediate(0);
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  bool valid = false;
  if (prefix == 'f' || prefix == 'd') {
    literal.literal = prefix == 'f' ? Type::f32 : Type::f64;
    valid = read_all(text.substr(2), literal.value, 16);
  } else if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double real = 0;
    valid = read_all(text, real);
    literal.literal = Type::f64;
    literal.value = std::bit_cast<std::uint64_t>(real);
  } else {
    if (text.ends_with('U')) text.remove_suffix(1);
    if (prefix == 'x' || prefix == 'b')
      valid = read_all(text.substr(2), literal.value, prefix == 'x' ? 16 : 2);
    else
      valid = read_all(text, literal.value, text.starts_with('0') ? 8 : 10);
  }
  return valid ? std::optional(literal) : std::nullopt;
}

}  // namespace

void Lexer::skip_blanks() {
  while (position_ < text_.size()) {
    const char c = peek();
    if (c == '/' && peek(1) == '/') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '/' && peek(1) == '*') {
      const std::size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) fail("a comment never ends");
      line_ += std::ranges::count(text_.substr(position_, end - position_), '\n');
      position_ = end + 2;
    } else if (c == ' ' || (c >= '\t' && c <= '\r')) {
      line_ += c == '\n';
      ++position_;
    } else {
      return;
    }
  }
}

Token Lexer::take() {
  const Token taken = next_;
  skip_blanks();
  std::size_t start = position_;
  const auto skip_name = [&] {
    while (is_name_part(peek())) ++position_;
  };
  Kind kind = Kind::mark;
  const char first = peek();
  if (position_ == text_.size()) {
    kind = Kind::end;
  } else if (is_digit(first)) {
    kind = Kind::number;
    skip_name();
    if (peek() == '.') {
      ++position_;
      skip_name();
      if ((text_[position_ - 1] | 0x20) == 'e' && (peek() == '-' || peek() == '+')) ++position_;
      skip_name();
    }
  } else if (first == '.' && is_name_part(peek(1))) {
    kind = Kind::word;
    start = ++position_;
    for (skip_name(); peek() == ':' && peek(1) == ':'; skip_name()) position_ += 2;
  } else if (first == '%' || is_name_part(first)) {
    kind = Kind::name;
    ++position_;
    skip_name();
  } else if (first == '"') {
    kind = Kind::string;
    for (++position_; peek() != '"'; position_ += peek() == '\\' ? 2 : 1)
      if (position_ >= text_.size() || peek() == '\n') fail("a string never ends");
    ++position_;
  } else {
    ++position_;
  }
  next_ = {kind, text_.substr(start, position_ - start), line_};
  return taken;
}

bool Lexer::accept(char mark) {
  if (!at(mark)) return false;
  take();
  return true;
}

bool Lexer::accept_word(std::string_view word) {
  if (!at(Kind::word) || next_.text != word) return false;
  take();
  return true;
}

void Lexer::expect(char mark) {
  if (!accept(mark)) fail_expecting(fmt::format("'{}'", mark));
}

std::string_view Lexer::expect(Kind kind) {
  if (!at(kind)) fail_expecting(fmt::format("a {}", kind == Kind::word ? "directive" : magic_enum::enum_name(kind)));
  return take().text;
}

Operand Lexer::expect_literal() {
  const bool negative = accept('-');
  std::optional<Operand> literal = at(Kind::number) ? literal_of(next_.text) : std::nullopt;
  if (!literal) fail_expecting("a number");
  take();
  if (negative && literal->literal == Type::none) literal->value = -literal->value;
  if (negative && literal->literal != Type::none) literal->value ^= 1ULL << (8 * size_of(literal->literal) - 1);
  return *literal;
}

std::uint64_t Lexer::expect_integer() {
  const Operand literal = expect_literal();
  if (literal.literal != Type::none) fail("expected a whole number");
  return literal.value;
}

std::string Lexer::expect_string() {
  std::string_view rest = expect(Kind::string).substr(1);
  rest.remove_suffix(1);
  std::string text;
  while (!rest.empty()) {
    const bool escaped = rest.front() == '\\';
    unsigned code = 0;
    if (escaped && rest.size() >= 4 && read_all(rest.substr(1, 3), code, 8)) {
      text += static_cast<char>(code);
      rest.remove_prefix(4);
    } else {
      text += rest[escaped];
      rest.remove_prefix(1 + escaped);
    }
  }
  return text;
}

void Lexer::skip_statement() {
  while (!at(';') && !at(Kind::end)) take();
  expect(';');
}

void Lexer::fail(std::string_view problem) const { throw InputError("PTX line {}: {}", next_.line, problem); }

void Lexer::fail_expecting(std::string_view wanted) const {
  fail(at(Kind::end) ? fmt::format("the text ends where {} should follow", wanted)
                     : fmt::format("expected {} before {:?}", wanted, next_.text.substr(0, 40)));
}

}  // namespace warpscope::ptx
