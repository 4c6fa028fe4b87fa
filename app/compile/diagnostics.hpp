#pragma once

#include <string_view>
#include <vector>

#include "compile/unit.hpp"

namespace warpscope {

/// The header that this error could not find. Empty for an error of another kind.
std::string header_missed_by(const Diagnostic& error);

/// The errors in nvcc's output, at least one. One inside a library's template or header is moved to the user's line
/// that led there.
std::vector<Diagnostic> parse_diagnostics(std::string_view log, const Unit& unit);

}  // namespace warpscope
