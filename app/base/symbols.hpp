#pragma once

#include <string>
#include <vector>

namespace warpscope {

/// A mangled C++ name, demangled in full; any other name as it is.
std::string demangled(const std::string& symbol);
/// The same without the scopes that the compiler adds, which can differ between two compilations.
std::string source_name(const std::string& symbol);
/// "tile" for the symbol of `transpose(float*)::tile`.
std::string unqualified_name(const std::string& symbol);

struct SymbolName {
  /// With namespaces and template arguments.
  std::string name;
  std::vector<std::string> parameter_types;
};

SymbolName parse_symbol(const std::string& symbol);

}  // namespace warpscope
