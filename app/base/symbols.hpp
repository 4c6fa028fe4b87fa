#pragma once

#include <string>

namespace warpscope {

/// A mangled C++ name, demangled in full; any other name as it is.
std::string demangled(const std::string& symbol);

}  // namespace warpscope
