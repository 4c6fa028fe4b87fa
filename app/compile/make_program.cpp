#include "compile/make_program.hpp"

#include <algorithm>
#include <set>

#include "base/symbols.hpp"
#include "compile/assemble.hpp"
#include "compile/fates.hpp"
#include "ptx/builder.hpp"

namespace warpscope {
namespace {

/// The same kernel in the ordinary build, where a name with internal linkage may be mangled differently.
std::string optimised_symbol(const std::string& ptx, const std::string& symbol) {
  if (ptx.find(".entry " + symbol + '(') != std::string::npos) return symbol;
  for (const ptx::Function& function : ptx::parse(ptx).functions)
    if (function.is_kernel && source_name(function.name) == source_name(symbol)) return function.name;
  return symbol;
}

ptx::Kernel lower(const Module& module, const Signature& kernel, const std::set<std::uint32_t>& user_files) {
  try {
    return ptx::lower(module.ptx, kernel.symbol, user_files);
  } catch (const ptx::Refusal& refusal) {
    const auto source = module.sources.find(refusal.file);
    if (source == module.sources.end()) throw;
    throw InputError("{}, {}", source->second.path.string(), refusal.what());
  }
}

}  // namespace

MappedProgram make_program(const Module& module, const Signature& kernel, std::uint32_t architecture, Mapping wanted,
                           const std::stop_token& stop, std::uint32_t assumed_registers) {
  std::set<std::uint32_t> user_files;
  for (const auto& [number, source] : module.sources)
    if (!source.text.empty()) user_files.insert(number);
  auto program = std::make_shared<Program>(
      Program{.kernel = lower(module, kernel, user_files), .sources = module.sources, .ptx_text = module.ptx_text});
  for (const auto& [symbol, field, file, line] : module.declarations)
    if (field.kind == Field::Kind::array && field.item_bytes != 0)
      program->array_shapes[symbol] = {field.item_bytes, {field.dimensions.begin(), field.dimensions.end()}};
  MachineCode& machine = program->machine;

  if (wanted == Mapping::none) {
    machine.registers = assumed_registers;
    return {program, Mapping::none};
  }
  if (const auto& ordinary = module.optimised_ptx_text) {
    machine.registers =
        AssembledKernel{*ordinary, optimised_symbol(*ordinary, kernel.symbol), architecture}.registers(stop);
    program->kernel.caveats.emplace_back(
        "These are the branches and accesses as written, not those of the optimised code.");
    return {program, Mapping::complete};
  }

  const AssembledKernel assembled{*module.ptx_text, kernel.symbol, architecture};
  machine.registers = assembled.registers(stop);
  if (wanted != Mapping::complete && !assembled.listing_is_cached()) {
    if (!counts_need_listing(module.ptx, program->kernel)) return {program, Mapping::counts};
    if (wanted == Mapping::pending) return {program, Mapping::pending};
  }
  machine.listing = assembled.listing(stop);
  machine.fates = map_fates(module.ptx, program->kernel, machine.listing);
  return {program, Mapping::complete};
}

}  // namespace warpscope
