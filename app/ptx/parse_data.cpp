#include "ptx/parse_data.hpp"

#include <magic_enum/magic_enum.hpp>

#include <bit>
#include <utility>

namespace warpscope::ptx {
namespace {

using Kind = Token::Kind;

constexpr std::uint64_t max_variable_bytes = std::uint64_t{1} << 34;

/// `symbol`, `generic(symbol)` or a section's name, with any offset.
Relocation parse_reference(Lexer& lexer) {
  Relocation reference;
  reference.symbol = lexer.at(Kind::word) ? "." + std::string(lexer.take().text) : lexer.expect(Kind::name);
  if (reference.symbol == "generic" && lexer.accept('(')) {
    reference.symbol = lexer.expect(Kind::name);
    lexer.expect(')');
  }
  if (lexer.accept('+') || lexer.at('-')) {
    // The difference of two labels is a length in debug information, which nobody here reads.
    const std::uint64_t sign = lexer.accept('-') ? -1 : 1;
    if (lexer.at(Kind::name))
      lexer.take();
    else
      reference.addend = static_cast<std::int64_t>(sign * lexer.expect_integer());
  }
  return reference;
}

void parse_datum(Lexer& lexer, Type type, std::vector<std::byte>& bytes, std::vector<Relocation>& relocations) {
  std::uint64_t value = 0;
  if (size_of(type) == 0) lexer.fail("data of this type cannot have a value");
  std::optional<Relocation> reference;
  if (lexer.at(Kind::name) || lexer.at(Kind::word)) {
    reference = parse_reference(lexer);
  } else {
    value = lexer.expect_literal().bits_as(type);
    if (lexer.accept('(')) {
      reference = parse_reference(lexer);
      reference->shift = static_cast<std::uint8_t>(std::countr_zero(std::exchange(value, 0)) % 64);
      lexer.expect(')');
    }
  }
  if (reference) {
    reference->offset = bytes.size();
    reference->bytes = static_cast<std::uint8_t>(size_of(type));
    relocations.push_back(*std::move(reference));
  }
  for (unsigned i = 0; i < size_of(type); ++i) bytes.push_back(static_cast<std::byte>(value >> (8 * i)));
}

void parse_initial_value(Lexer& lexer, Variable& variable) {
  unsigned depth = 0;
  do {
    while (lexer.accept('{')) ++depth;
    if (!lexer.at('}')) parse_datum(lexer, variable.type, variable.initial, variable.relocations);
    while (depth > 0 && lexer.accept('}')) --depth;
  } while (depth > 0 && lexer.accept(','));
  if (depth > 0) lexer.expect('}');
  if (variable.bytes == 0) variable.bytes = variable.initial.size();
  if (variable.initial.size() > variable.bytes) lexer.fail("more initial values than the variable holds");
}

Variable parse_attributes(Lexer& lexer, Space space) {
  Variable variable{.space = space, .type = Type::none, .alignment = 0};
  std::uint64_t lanes = 1;
  bool describes_pointee = false;
  while (lexer.at(Kind::word)) {
    const std::string_view word = lexer.take().text;
    if (word == "align") {
      const std::uint64_t alignment = lexer.expect_integer();
      if (!std::has_single_bit(alignment) || alignment > (1U << 20)) lexer.fail("this alignment is not valid");
      if (!describes_pointee) variable.alignment = static_cast<std::uint32_t>(alignment);
    } else if (word == "attribute") {
      while (!lexer.accept(')') && !lexer.at(Kind::end)) lexer.take();
    } else if (word == "ptr") {
      describes_pointee = true;
    } else if (word == "v2" || word == "v4") {
      lanes = word[1] - '0';
    } else if (type_named(word) != Type::none) {
      variable.type = type_named(word);
    }
  }
  variable.bytes = lanes * size_of(variable.type);
  if (variable.alignment == 0) variable.alignment = std::max<std::uint32_t>(1, variable.bytes);
  return variable;
}

Variable parse_declarator(Lexer& lexer, Variable variable) {
  variable.name = lexer.expect(Kind::name);
  while (lexer.accept('[')) {
    const std::uint64_t count = lexer.at(']') ? 0 : lexer.expect_integer();
    if (__builtin_mul_overflow(variable.bytes, count, &variable.bytes) || variable.bytes > max_variable_bytes)
      lexer.fail("this array is larger than the limit of 16 GiB");
    lexer.expect(']');
  }
  if (lexer.accept('=')) parse_initial_value(lexer, variable);
  return variable;
}

}  // namespace

Type type_named(std::string_view word) { return magic_enum::enum_cast<Type>(word).value_or(Type::none); }

std::optional<Space> space_named(std::string_view word) {
  if (word == "global") return Space::global;
  if (word == "shared" || word == "shared::cta") return Space::shared;
  if (word == "local") return Space::local;
  if (word == "const") return Space::constant;
  if (word == "param" || word.starts_with("param::")) return Space::param;
  return std::nullopt;
}

Variable parse_variable(Lexer& lexer, Space space) { return parse_declarator(lexer, parse_attributes(lexer, space)); }

std::vector<Variable> parse_variables(Lexer& lexer, Space space) {
  const Variable common = parse_attributes(lexer, space);
  std::vector<Variable> variables;
  do variables.push_back(parse_declarator(lexer, common));
  while (lexer.accept(','));
  lexer.expect(';');
  return variables;
}

Section parse_section(Lexer& lexer) {
  Section section;
  lexer.expect('{');
  while (!lexer.accept('}')) {
    if (lexer.at(Kind::name)) {
      section.labels.emplace(lexer.take().text, section.bytes.size());
      lexer.expect(':');
      continue;
    }
    const Type type = type_named(lexer.expect(Kind::word));
    do parse_datum(lexer, type, section.bytes, section.relocations);
    while (lexer.accept(','));
  }
  return section;
}

}  // namespace warpscope::ptx
