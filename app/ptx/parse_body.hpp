#pragma once

#include "ptx/file.hpp"
#include "ptx/lexer.hpp"

namespace warpscope::ptx {

/// Reads a function's braces, resolving registers and labels by scope.
void parse_body(Lexer& lexer, Function& function);

}  // namespace warpscope::ptx
