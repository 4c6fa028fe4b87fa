#include "compile/names.hpp"

#include <algorithm>
#include <array>

#include "base/symbols.hpp"
#include "compile/tokens.hpp"

namespace warpscope {
namespace {

/// The same text for the same name however it is spaced, whatever suffixes its numbers have, and whichever side of a
/// type `const` is on.
std::string normalised(std::string_view name) {
  std::string text;
  for (const Token& token : tokenize(name)) {
    if (token == "const" || token == "__restrict__") continue;
    text +=
        token.kind == Token::Kind::literal ? token.text.substr(0, token.text.find_last_not_of("uUlL") + 1) : token.text;
  }
  return text;
}

bool is_tail_of(std::string_view qualified, const std::string& name) {
  return qualified == name || qualified.ends_with("::" + name);
}

}  // namespace

std::vector<const Signature*> kernels_named(const Module& module, std::string_view name) {
  const std::string wanted = normalised(name);
  const bool has_parameters = wanted.ends_with(')');
  // The best kind of match wins: the symbol, the whole name, without namespaces, without template arguments.
  std::array<std::vector<const Signature*>, 4> matches;
  for (const Signature& kernel : module.kernels) {
    const SymbolName parts = parse_symbol(kernel.symbol);
    std::string full = normalised(parts.name);
    if (has_parameters) {
      full += '(';
      for (const std::string& type : parts.parameter_types) full += (full.ends_with('(') ? "" : ",") + normalised(type);
      full += ')';
    }
    if (kernel.symbol == name || kernel.name == name) matches[0].push_back(&kernel);
    if (full == wanted) matches[1].push_back(&kernel);
    if (is_tail_of(full, wanted)) matches[2].push_back(&kernel);
    if (is_tail_of(full.substr(0, full.find('<')), wanted)) matches[3].push_back(&kernel);
  }
  const auto* best = std::ranges::find_if_not(matches, &std::vector<const Signature*>::empty);
  return best != matches.end() ? *best : std::vector<const Signature*>();
}

const KernelTemplate* template_named(const std::vector<KernelTemplate>& templates, std::string_view name) {
  const std::string wanted = normalised(name.substr(0, name.find('<')));
  auto found = std::ranges::find(templates, wanted, &KernelTemplate::name);
  if (found == templates.end())
    found = std::ranges::find_if(templates, [&](const KernelTemplate& t) { return is_tail_of(t.name, wanted); });
  return found != templates.end() ? &*found : nullptr;
}

}  // namespace warpscope
