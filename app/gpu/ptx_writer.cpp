#include "gpu/ptx_writer.hpp"

#include <fmt/ranges.h>
#include <magic_enum/magic_enum.hpp>

#include <cassert>
#include <utility>

#include "analysis/values.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "ptx/flow.hpp"
#include "ptx/specialise.hpp"

namespace warpscope::gpu {
namespace {

using ptx::Opcode;
using ptx::Operand;

const ptx::File& probes_for(std::uint32_t architecture) {
  const auto load = [](const char* name) { return ptx::parse(read_file(data_dir() / "ptx" / name, 1 << 24)); };
  if (architecture < 80) {
    static const ptx::File turing = load("probes_75.ptx");
    return turing;
  }
  static const ptx::File later = load("probes_80.ptx");
  return later;
}

/// The parser marks a name that an inner scope repeats with '#'.
std::string identifier(std::string name) {
  std::ranges::replace(name, '#', '_');
  return name;
}

std::string declaration(const ptx::Variable& variable) {
  assert(variable.space == ptx::Space::param && "a probe must not need local memory");
  return fmt::format(".param .b{} {}", 8 * variable.bytes, identifier(variable.name));
}

std::string heading(const ptx::Function& function) {
  std::vector<std::string> parameters;
  std::ranges::transform(function.parameters, std::back_inserter(parameters), declaration);
  return fmt::format(".func {} {}({})", function.results.empty() ? "" : "(" + declaration(function.results[0]) + ")",
                     function.name, fmt::join(parameters, ", "));
}

std::string joined(const std::vector<Operand>& parts, std::string_view separator, const PtxWriter::Names& names) {
  std::string text;
  for (const Operand& part : parts) text.append(text.empty() ? "" : separator).append(PtxWriter::operand(part, names));
  return text;
}

}  // namespace

PtxWriter::PtxWriter(std::uint32_t architecture) : probes_(probes_for(architecture)) {}

std::string PtxWriter::operand(const Operand& operand, const Names& names) {
  const auto offset = static_cast<std::int64_t>(operand.value);
  switch (operand.kind) {
    case Operand::Kind::reg: return (operand.negated ? "!" : "") + names(operand);
    case Operand::Kind::label: return names(operand);
    case Operand::Kind::immediate:
      if (operand.literal == ptx::Type::f32) return fmt::format("0f{:08X}", operand.value);
      return operand.literal == ptx::Type::f64 ? fmt::format("0d{:016X}", operand.value) : fmt::format("{}", offset);
    case Operand::Kind::special: {
      std::string name = fmt::format("%{}", magic_enum::enum_name(static_cast<ptx::Special>(operand.id)));
      if (name[name.size() - 2] == '_') name[name.size() - 2] = '.';
      return name;
    }
    case Operand::Kind::symbol:
      return offset == 0 ? identifier(operand.name) : fmt::format("{}+{}", identifier(operand.name), offset);
    case Operand::Kind::vector: return "{" + joined(operand.parts, ", ", names) + "}";
    case Operand::Kind::address: return fmt::format("[{}+{}]", PtxWriter::operand(operand.parts[0], names), offset);
    case Operand::Kind::sink: break;
  }
  return "_";
}

void PtxWriter::instruction(const ptx::Instruction& instruction, std::string_view guard, const Names& names) {
  const Opcode opcode = instruction.opcode;
  const bool pairs_results =
      opcode == Opcode::setp || opcode == Opcode::shfl || opcode == Opcode::match || opcode == Opcode::lop3;
  std::vector<std::string> operands;
  for (const Operand& each : instruction.operands) {
    const bool is_list = each.kind == Operand::Kind::vector;
    operands.push_back(is_list && opcode == Opcode::call ? "(" + joined(each.parts, ", ", names) + ")"
                       : is_list && pairs_results        ? joined(each.parts, "|", names)
                                                         : operand(each, names));
  }
  line("{}{} {} {};", guard.empty() ? "" : "@", guard, instruction.spelling(), fmt::join(operands, ", "));
}

const ptx::Function& PtxWriter::find(std::string_view name) const {
  const auto function = std::ranges::find(probes_.functions, name, &ptx::Function::name);
  assert(function != probes_.functions.end());
  return *function;
}

/// The compiler may load just some bytes of a parameter, or several parts at once.
void PtxWriter::take_argument(const ptx::Function& function, const ptx::Instruction& load,
                              const std::vector<std::string>& arguments, const Names& names) {
  const auto parameter = std::ranges::find(function.parameters, load.operands[1].parts[0].name, &ptx::Variable::name);
  const std::string& argument = arguments[parameter - function.parameters.begin()];
  const unsigned whole = 8 * parameter->bytes;
  const unsigned bits = 8 * size_of(load.type());
  std::uint64_t position = 8 * (load.operands[1].parts[0].value + load.operands[1].value);
  for (const Operand& result : results_of(load)) {
    const unsigned held = 8 * size_of(function.registers[result.id]);
    if (bits == whole && held == whole)
      line("mov.b{} {}, {};", whole, names(result), argument);
    else
      line("{{ .reg .b{0} part; shr.b{0} part, {1}, {2}; cvt.u{3}.{4}{5} {6}, part; }}", whole, argument, position,
           held, is_signed(load.type()) ? 's' : 'u', bits, names(result));
    position += bits;
  }
}

/// With `arguments`, it is pasted; without, it is a function's definition.
void PtxWriter::body(const ptx::Function& function, const std::vector<std::string>* arguments) {
  const Names names = [](const Operand& named) {
    return fmt::format("{}{}", named.kind == Operand::Kind::label ? "$probe" : "%probe", named.id);
  };
  const auto names_one_of = [](const Operand& address, const std::vector<ptx::Variable>& variables) {
    return !address.parts.empty() && std::ranges::count(variables, address.parts[0].name, &ptx::Variable::name) > 0;
  };
  line("{{");
  std::set<std::uint32_t> used;
  for (const ptx::Instruction& each : function.code) {
    for (const Operand& result : results_of(each))
      if (result.kind == Operand::Kind::reg) used.insert(result.id);
    for (const std::uint32_t id : registers_read_by(each)) used.insert(id);
  }
  for (const std::uint32_t id : used) line(".reg .{} %probe{};", magic_enum::enum_name(function.registers[id]), id);
  for (const ptx::Variable& variable : function.variables) line("{};", declaration(variable));
  std::size_t label = 0;
  for (std::size_t at = 0; at <= function.code.size(); ++at) {
    for (; label < function.labels.size() && function.labels[label] == at; ++label) line("$probe{}:", label);
    if (at == function.code.size()) break;
    const ptx::Instruction& each = function.code[at];
    assert(each.opcode != Opcode::unknown);
    if (each.opcode == Opcode::call)
      called_.insert(&find(std::ranges::find(each.operands, Operand::Kind::symbol, &Operand::kind)->name));
    if (arguments != nullptr && each.opcode == Opcode::ret)
      line("bra $probe_end;");
    else if (arguments != nullptr && each.opcode == Opcode::ld && names_one_of(each.operands[1], function.parameters))
      take_argument(function, each, *arguments, names);
    else if (arguments != nullptr && each.opcode == Opcode::st && names_one_of(each.operands[0], function.results))
      line("mov.b64 %result, {};", operand(each.operands[1], names));
    else
      instruction(each, each.guard ? operand(*each.guard, names) : "", names);
  }
  line("{}}}", arguments != nullptr ? "$probe_end: " : "");
}

void PtxWriter::probe(std::string_view name, std::initializer_list<std::string> given, bool pastes) {
  const ptx::Function& function = find(name);
  const std::vector<std::string> arguments(given);
  assert(arguments.size() == function.parameters.size());
  if (pastes && !name.starts_with("cold_")) {
    std::vector<std::optional<std::uint64_t>> literals;
    std::ranges::transform(arguments, std::back_inserter(literals), parse_integer);
    return body(ptx::specialise(function, literals), &arguments);
  }

  called_.insert(&function);
  std::vector<std::string> parameters;
  line("{{ .param .b64 returned;");
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    line(".param .b{0} argument{1}; st.param.b{0} [argument{1}], {2};", 8 * function.parameters[i].bytes, i,
         arguments[i]);
    parameters.push_back(fmt::format("argument{}", i));
  }
  line("call.uni {}{}, ({});", function.results.empty() ? "" : "(returned), ", name, fmt::join(parameters, ", "));
  line("{}}}", function.results.empty() ? "" : "ld.param.b64 %result, [returned]; ");
}

void PtxWriter::aside(const std::function<void()>& write) {
  std::swap(text_, asides_);
  write();
  std::swap(text_, asides_);
}

std::string PtxWriter::finish() {
  const std::string kernel = std::exchange(text_, {});
  std::set<const ptx::Function*> defined;
  while (defined != called_)
    for (const ptx::Function* function : std::set(called_)) {
      if (!defined.insert(function).second) continue;
      line("{}", heading(*function));
      body(*function, nullptr);
    }
  std::string declarations;
  for (const ptx::Function* function : called_) declarations += heading(*function) + ";\n";
  return declarations + text_ + kernel;
}

}  // namespace warpscope::gpu
