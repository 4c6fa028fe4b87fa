#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ptx/file.hpp"
#include "ptx/lexer.hpp"

namespace warpscope::ptx {

/// Type::none for any other word.
Type type_named(std::string_view word);
std::optional<Space> space_named(std::string_view word);

/// What follows a state space: alignment, type, name, dimensions and initial value.
Variable parse_variable(Lexer& lexer, Space space);
/// The same, with any further names after commas, through the semicolon.
std::vector<Variable> parse_variables(Lexer& lexer, Space space);

/// The braces of a `.section`.
Section parse_section(Lexer& lexer);

}  // namespace warpscope::ptx
