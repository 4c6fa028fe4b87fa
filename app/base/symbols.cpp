#include "base/symbols.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/text.hpp"

namespace warpscope {

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : symbol;
}

std::string source_name(const std::string& symbol) {
  std::string text = demangled(symbol);
  if (text == symbol) return text;
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = text.find(unnamed, at)) != std::string::npos;) text.erase(at, unnamed.size());
  // nvcc wraps what has internal linkage in a namespace named after the compilation.
  for (std::size_t at = 0;
       (at = text.find("_INTERNAL_")) != std::string::npos && text.find("::", at) != std::string::npos;)
    text.erase(at, text.find("::", at) + 2 - at);
  return text;
}

std::string unqualified_name(const std::string& symbol) {
  const std::string name = demangled(symbol);
  return name.substr(name.rfind(':') + 1);
}

SymbolName parse_symbol(const std::string& symbol) {
  std::string text = source_name(symbol);
  if (text.starts_with("void ")) text.erase(0, 5);
  if (!text.ends_with(')')) return {text, {}};

  SymbolName result;
  int depth = 0;
  for (std::size_t end = text.size() - 1, i = end; i-- > 0;) {
    const char c = text[i];
    if (depth == 0 && (c == ',' || c == '(')) {
      if (end > i + 1)
        result.parameter_types.emplace(result.parameter_types.begin(), trim(text.substr(i + 1, end - i - 1)));
      end = i;
    }
    depth += c == ')' || c == '>' ? 1 : c == '(' || c == '<' ? -1 : 0;
    if (depth >= 0) continue;
    result.name = text.substr(0, i);
    return result;
  }
  return {text, {}};
}

}  // namespace warpscope
