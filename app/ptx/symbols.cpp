#include "ptx/symbols.hpp"

#include <cstring>
#include <functional>

#include "base/error.hpp"
#include "base/symbols.hpp"
#include "ptx/address_space.hpp"
#include "ptx/link.hpp"

namespace warpscope::ptx {
namespace {

constexpr std::uint64_t max_parameter_bytes = 32764;
constexpr std::uint64_t max_static_shared_bytes = 1 << 20;
constexpr std::size_t max_reached_functions = 4096;
constexpr std::uint64_t first_function_address = 0x1000;

}  // namespace

Call call_of(const Instruction& instruction) {
  auto operand = instruction.operands.begin();
  const auto end = instruction.operands.end();
  const auto list = [&] {
    return operand != end && operand->kind == Operand::Kind::vector ? operand++->parts : std::vector<Operand>{};
  };
  return {.results = list(), .target = operand != end ? *operand++ : Operand{}, .arguments = list()};
}

std::vector<Variable> linked_variables(const File& file) {
  Kernel kernel;
  const Symbols symbols(file, Function(), kernel, true);
  return std::move(kernel.variables);
}

const Function* kernel_at(const File& file, std::uint64_t address) {
  const std::uint64_t number = (address - first_function_address) / 16;
  if (address % 16 != 0 || number >= file.functions.size()) return nullptr;
  const Function& function = file.functions[number];
  return function.is_kernel && function.is_defined ? &function : nullptr;
}

Symbols::Symbols(const File& file, const Function& entry, Kernel& kernel, bool is_linked)
    : first_function_(file.functions.data()) {
  for (const Function& function : file.functions) functions_[function.name] = &function;
  for (const Variable& variable : file.variables) file_variables_[variable.name] = &variable;

  reached_functions_.add(&entry);
  if (is_linked) reach_whole_file(file);
  for (std::size_t functions = 0, variables = 0, targets = 0;
       functions < reached_functions_.list.size() || variables < reached_variables_.list.size();) {
    if (functions < reached_functions_.list.size())
      reach(*reached_functions_.list[functions++]);
    else
      for (const Relocation& relocation : reached_variables_.list[variables++]->relocations)
        reach(nullptr, relocation.symbol, false);
    for (; calls_through_pointer_ && targets < address_taken_.list.size(); ++targets)
      if (!address_taken_.list[targets]->is_kernel) reached_functions_.add(address_taken_.list[targets]);
  }

  lay_out_parameters(entry, kernel);
  lay_out_shared(kernel);
  lay_out_globals(kernel);
}

/// Another kernel may have left a pointer to any of these in memory.
void Symbols::reach_whole_file(const File& file) {
  const auto add_globals = [&](const std::vector<Variable>& variables) {
    for (const Variable& variable : variables)
      if ((variable.space == Space::global || variable.space == Space::constant) && !variable.is_extern)
        reached_variables_.add(&variable);
  };
  add_globals(file.variables);
  for (const Function& scope : file.functions) {
    add_globals(scope.variables);
    for (const Instruction& instruction : scope.code)
      for (const Operand& operand : instruction.operands)
        if (operand.kind == Operand::Kind::symbol && instruction.opcode != Opcode::call &&
            function(operand.name) != nullptr)
          address_taken_.add(function(operand.name));
  }
}

void Symbols::reach(const Function& function) {
  if (inner_variables_.size() > max_reached_functions)
    throw InputError("this kernel can reach more than the limit of {} functions", max_reached_functions);
  auto& inner = inner_variables_[&function];
  for (const Variable& variable : function.parameters) inner[variable.name] = &variable;
  for (const Variable& variable : function.variables) {
    inner[variable.name] = &variable;
    if (variable.space == Space::shared) reach(&function, variable.name, false);  // In the order of declaration.
  }
  for (const Instruction& instruction : function.code) {
    calls_through_pointer_ |=
        instruction.opcode == Opcode::call && call_of(instruction).target.kind != Operand::Kind::symbol;
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::symbol) reach(&function, operand.name, instruction.opcode == Opcode::call);
      for (const Operand& part : operand.parts)
        if (part.kind == Operand::Kind::symbol) reach(&function, part.name, false);
    }
  }
}

void Symbols::reach(const Function* scope, const std::string& name, bool is_called) {
  if (const Variable* found = variable(scope, name)) {
    if (found->space != Space::param && found->space != Space::local) reached_variables_.add(found);
  } else if (const Function* target = function(name)) {
    if (is_called && !target->is_kernel) reached_functions_.add(target);
    if (!is_called) address_taken_.add(target);
  }
}

const Variable* Symbols::variable(const Function* scope, const std::string& name) const {
  if (const auto inner = inner_variables_.find(scope); inner != inner_variables_.end())
    if (const auto found = inner->second.find(name); found != inner->second.end()) return found->second;
  const auto found = file_variables_.find(name);
  return found == file_variables_.end() ? nullptr : found->second;
}

const Function* Symbols::function(const std::string& name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second;
}

std::optional<Place> Symbols::find(const Function& scope, const std::string& name) const {
  if (const auto placed = places_.find(variable(&scope, name)); placed != places_.end()) return placed->second;
  const Function* named = function(name);
  if (named == nullptr) return std::nullopt;
  return Place{Space::global, first_function_address + 16 * (named - first_function_)};
}

void Symbols::lay_out_parameters(const Function& entry, Kernel& kernel) {
  std::uint64_t end = 0;
  for (const Variable& parameter : entry.parameters) {
    const std::uint64_t offset = align_up(end, parameter.alignment);
    end = offset + parameter.bytes;
    if (end > max_parameter_bytes) throw InputError("a kernel's parameters may take {} bytes", max_parameter_bytes);
    kernel.parameters.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(parameter.bytes)});
    places_[&parameter] = {Space::param, region_base(parameter_region) + offset};
  }
  kernel.parameter_bytes = static_cast<std::uint32_t>(end);
}

void Symbols::lay_out_shared(Kernel& kernel) {
  std::uint64_t end = 0;
  std::uint64_t dynamic_alignment = 16;
  const auto add = [&](const Variable& array, std::uint64_t offset) {
    const auto number = static_cast<std::uint32_t>(kernel.shared_arrays.size());
    if (number == shared_array_limit) throw InputError("a kernel may use {} shared arrays", shared_array_limit);
    places_[&array] = {Space::shared, shared_base(number) + offset};
    kernel.shared_arrays.push_back(
        {array.name, static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(array.bytes), array.is_extern});
  };
  for (const Variable* array : reached_variables_.list) {
    if (array->space != Space::shared) continue;
    if (array->is_extern) {
      dynamic_alignment = std::max<std::uint64_t>(dynamic_alignment, array->alignment);
      continue;
    }
    add(*array, align_up(end, array->alignment));
    end = align_up(end, array->alignment) + array->bytes;
    if (end > max_static_shared_bytes) throw InputError("{} needs more shared memory than any GPU has", array->name);
  }
  kernel.static_shared_bytes = static_cast<std::uint32_t>(end);

  // Every `extern __shared__` name is the same array.
  const Variable* first = nullptr;
  for (const Variable* array : reached_variables_.list) {
    if (array->space != Space::shared || !array->is_extern) continue;
    if (first == nullptr) add(*(first = array), align_up(end, dynamic_alignment));
    places_[array] = places_[first];
  }
}

void Symbols::lay_out_globals(Kernel& kernel) {
  for (const Variable* variable : reached_variables_.list) {
    if (variable->space == Space::shared) continue;
    if (variable->is_extern)
      throw InputError("the variable {} is declared here but defined in another file", demangled(variable->name));
    const auto region = static_cast<std::uint32_t>(first_variable_region + kernel.variables.size());
    if (region == first_buffer_region)
      throw InputError("a kernel may use {} variables and strings", first_buffer_region - first_variable_region);
    places_[variable] = {variable->space, region_base(region)};
    kernel.variables.push_back(*variable);
  }
  for (Variable& variable : kernel.variables) {
    for (const Relocation& relocation : variable.relocations) {
      const std::optional<Place> place = find({}, relocation.symbol);
      if (!place)
        throw InputError("{} starts as the address of {}, which is not defined", variable.name, relocation.symbol);
      const std::uint64_t value = (place->address + relocation.addend) >> relocation.shift;
      std::memcpy(variable.initial.data() + relocation.offset, &value, relocation.bytes);
    }
    variable.relocations.clear();
  }
}

std::vector<const Function*> Symbols::callees(const Instruction& instruction) const {
  const Call call = call_of(instruction);
  const auto fits = [&](const Function* function) {
    return function != nullptr && function->is_defined && !function->is_kernel &&
           function->parameters.size() == call.arguments.size() && function->results.size() == call.results.size();
  };
  std::vector<const Function*> found =
      call.target.kind == Operand::Kind::symbol ? std::vector{function(call.target.name)} : address_taken_.list;
  std::erase_if(found, std::not_fn(fits));
  return found;
}

bool Symbols::is_recursive(const Function& function) const {
  const auto [known, is_new] = recursive_.emplace(&function, false);
  std::vector<const Function*> reached{&function};
  std::unordered_set<const Function*> seen{&function};
  for (std::size_t i = 0; is_new && !known->second && i < reached.size(); ++i) {
    for (const Instruction& instruction : reached[i]->code) {
      if (instruction.opcode != Opcode::call) continue;
      for (const Function* callee : callees(instruction)) {
        known->second |= callee == &function;
        if (seen.insert(callee).second) reached.push_back(callee);
      }
    }
  }
  return known->second;
}

}  // namespace warpscope::ptx
