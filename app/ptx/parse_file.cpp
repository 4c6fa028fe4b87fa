#include <fmt/format.h>

#include <unordered_map>

#include "ptx/file.hpp"
#include "ptx/parse_body.hpp"
#include "ptx/parse_data.hpp"

namespace warpscope::ptx {
namespace {

using Kind = Token::Kind;

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept('(') || lexer.accept(')')) return parameters;
  do {
    lexer.expect(Kind::word);
    parameters.push_back(parse_variable(lexer, Space::param));
  } while (lexer.accept(','));
  lexer.expect(')');
  return parameters;
}

/// Directives between a function's parameters and its body.
void parse_tuning(Lexer& lexer, Function& function) {
  while (lexer.at(Kind::word)) {
    const std::string_view word = lexer.take().text;
    if (word == "pragma") {
      lexer.skip_statement();
      continue;
    }
    std::array<std::uint32_t, 3> size{1, 1, 1};
    for (std::uint32_t& extent : size) {
      if (lexer.at(Kind::number)) extent = static_cast<std::uint32_t>(lexer.expect_integer());
      if (!lexer.accept(',')) break;
    }
    if (word == "maxntid") function.max_threads = size[0] * size[1] * size[2];
    if (word == "reqntid") function.required_block = size;
  }
}

Function parse_function(Lexer& lexer, bool is_kernel) {
  Function function{.is_kernel = is_kernel};
  function.results = parse_parameters(lexer);
  function.name = lexer.expect(Kind::name);
  function.parameters = parse_parameters(lexer);
  parse_tuning(lexer, function);
  function.is_defined = !lexer.accept(';');
  if (function.is_defined) parse_body(lexer, function);
  return function;
}

}  // namespace

File parse(std::string_view text) {
  Lexer lexer(text);
  File file;
  std::unordered_map<std::string, std::size_t> function_numbers;
  bool is_extern = false;
  if (!lexer.accept_word("version")) lexer.fail("this is not PTX, which begins with .version");
  file.version = lexer.expect(Kind::number);

  while (!lexer.at(Kind::end)) {
    const std::string_view word = lexer.expect(Kind::word);
    if (word == "target") {
      file.target = lexer.expect(Kind::name);
      while (lexer.accept(',')) lexer.expect(Kind::name);
    } else if (word == "address_size") {
      if (lexer.expect_integer() != 64) lexer.fail("only 64-bit PTX is supported");
    } else if (word == "file") {
      const auto number = static_cast<std::uint32_t>(lexer.expect_integer());
      file.source_paths[number] = lexer.expect_string();
      while (lexer.accept(',')) lexer.expect_integer();
    } else if (word == "section") {
      const std::string name = fmt::format(".{}", lexer.expect(Kind::word));
      file.sections[name] = parse_section(lexer);
    } else if (word == "entry" || word == "func") {
      Function function = parse_function(lexer, word == "entry");
      const auto [entry, is_new] = function_numbers.emplace(function.name, file.functions.size());
      if (is_new)
        file.functions.push_back(std::move(function));
      else if (function.is_defined)
        file.functions[entry->second] = std::move(function);
    } else if (const std::optional<Space> space = space_named(word)) {
      for (Variable& variable : parse_variables(lexer, *space)) {
        variable.is_extern = is_extern;
        file.variables.push_back(std::move(variable));
      }
    } else if (word != "extern" && word != "visible" && word != "weak" && word != "common") {
      lexer.skip_statement();
    }
    is_extern = word == "extern";
  }
  return file;
}

}  // namespace warpscope::ptx
