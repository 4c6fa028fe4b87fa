#include "compile/signatures.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "base/symbols.hpp"
#include "compile/fields.hpp"

namespace warpscope {
namespace {

std::vector<Field> parameters_of(const ptx::Function& kernel, const dwarf::Entries& entries,
                                 const dwarf::Entry* entry) {
  std::vector<Field> inferred = infer_parameters(kernel);
  std::vector<Field> described;
  if (entry != nullptr)
    for (const std::uint64_t child : entry->children)
      if (entries.at(child).tag == dwarf::Tag::parameter)
        described.push_back(describe_field(entries, entries.at(child)));
  if (described.size() != inferred.size()) return inferred;

  for (std::size_t i = 0; i < described.size(); ++i) {
    const auto same_name = std::ranges::count(std::span(described).first(i + 1), described[i].name, &Field::name);
    // The members of a parameter pack share one name.
    const std::string name = described[i].name.empty() || same_name > 1 ? inferred[i].name : described[i].name;
    if (described[i].bytes != inferred[i].bytes) described[i] = inferred[i];
    described[i].name = name;
  }
  return described;
}

/// A function's local variables, by the symbols that they would have if they were static.
void add_locals(const dwarf::Entries& entries, const dwarf::Entry& function,
                std::map<std::string, const dwarf::Entry*>& locals) {
  const std::string& symbol = function.symbol;
  const std::string scope = symbol.starts_with("_Z") ? symbol.substr(2) : fmt::format("{}{}", symbol.size(), symbol);
  std::vector<std::uint64_t> inside = function.children;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    const dwarf::Entry& entry = entries.at(inside[i]);
    if (entry.tag == dwarf::Tag::variable)
      locals.emplace(fmt::format("_ZZ{}E{}{}", scope, entry.name.size(), entry.name), &entry);
    if (entry.tag != dwarf::Tag::function) inside.insert(inside.end(), entry.children.begin(), entry.children.end());
  }
}

}  // namespace

const Declaration* Module::declaration(std::string_view symbol) const {
  const auto found = std::ranges::find(declarations, symbol, &Declaration::symbol);
  return found != declarations.end() ? &*found : nullptr;
}

void describe_module(Module& module, const std::filesystem::path& opened, const ptx::File& debug,
                     const std::map<std::uint32_t, std::filesystem::path>& debug_paths) {
  const dwarf::Entries entries = dwarf::read(debug);
  // By demangled name: two compilations can mangle what has internal linkage differently.
  std::map<std::string, const dwarf::Entry*> described;
  for (const auto& [key, entry] : entries)
    if (entry.tag == dwarf::Tag::function || (entry.tag == dwarf::Tag::variable && !entry.symbol.empty()))
      described.emplace(source_name(entry.symbol.empty() ? entry.name : entry.symbol), &entry);
  std::map<std::string, const dwarf::Entry*> locals;
  for (const auto& [key, entry] : entries)
    if (entry.tag == dwarf::Tag::function) add_locals(entries, entry, locals);
  const auto entry_for = [&](const std::string& symbol) {
    const auto found = described.find(source_name(symbol));
    return found != described.end() ? found->second : locals.contains(symbol) ? locals.at(symbol) : nullptr;
  };

  const auto declare = [&](const ptx::Variable& variable) {
    const dwarf::Entry* entry = variable.space != ptx::Space::param ? entry_for(variable.name) : nullptr;
    if (entry == nullptr || entry->tag != dwarf::Tag::variable) return;
    const auto path = debug_paths.find(entry->declared.file);
    Field field = describe_field(entries, *entry);
    if (field.name.starts_with("_Z")) field.name = unqualified_name(field.name);
    module.declarations.push_back(
        {variable.name, std::move(field), path != debug_paths.end() ? path->second : "", entry->declared.line});
  };
  std::ranges::for_each(module.ptx.variables, declare);

  std::map<std::string, int> uses;
  for (const ptx::Function& function : module.ptx.functions) {
    std::ranges::for_each(function.variables, declare);
    const auto source = module.sources.find(function.location.file);
    // A library's kernels, such as those that Thrust launches, are not the user's to open.
    if (!function.is_kernel || !function.is_defined || source == module.sources.end() || source->second.text.empty())
      continue;
    Signature kernel{.name = parse_symbol(function.name).name,
                     .symbol = function.name,
                     .file = source->second.path,
                     .line = function.location.line,
                     .parameters = parameters_of(function, entries, entry_for(function.name))};
    ++uses[kernel.name];
    module.kernels.push_back(std::move(kernel));
  }

  for (Signature& kernel : module.kernels)
    if (uses[kernel.name] > 1)
      kernel.name += fmt::format("({})", fmt::join(parse_symbol(kernel.symbol).parameter_types, ", "));
  sort_kernels(module.kernels, opened);
}

void sort_kernels(std::vector<Signature>& kernels, const std::filesystem::path& opened) {
  std::ranges::stable_sort(kernels, {}, [&](const Signature& kernel) {
    return std::tuple<bool, const std::filesystem::path&, std::uint32_t>(kernel.file != opened, kernel.file,
                                                                         kernel.line);
  });
}

}  // namespace warpscope
