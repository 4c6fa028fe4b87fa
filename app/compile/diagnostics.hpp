#pragma once

#include <string_view>
#include <vector>

#include "compile/unit.hpp"

namespace warpscope {

/// What follows a header's name in the error for not finding it.
inline constexpr std::string_view header_not_found = ": No such file or directory";

/// The errors in nvcc's output, at least one. One inside a library's template or header is moved to the user's line
/// that led there.
std::vector<Diagnostic> parse_diagnostics(std::string_view log, const Unit& unit);

}  // namespace warpscope
