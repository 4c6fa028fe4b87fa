#include "ptx/specialise.hpp"

#include <algorithm>
#include <utility>

#include "ptx/flow.hpp"

namespace warpscope::ptx {
namespace {

using Value = std::optional<std::uint64_t>;

/// The bits that `type` has room for, extended as it says. A true predicate is all ones.
std::uint64_t as(Type type, std::uint64_t bits) {
  if (type == Type::pred) return bits != 0 ? ~0ULL : 0;
  const unsigned spare = 64 - 8 * size_of(type);
  return is_signed(type) ? static_cast<std::int64_t>(bits << spare) >> spare : bits << spare >> spare;
}

Value compare(const Instruction& test, std::uint64_t a, std::uint64_t b) {
  const bool is_less = is_signed(test.type()) ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
  if (test.has("eq") || test.has("ne")) return (a == b) == test.has("eq");
  if (test.has("lt") || test.has("ge")) return is_less == test.has("lt");
  if (test.has("le") || test.has("gt")) return (is_less || a == b) == test.has("le");
  return std::nullopt;
}

bool is_plain_arithmetic(const Instruction& instruction) {
  using enum Opcode;
  constexpr std::array opcodes{mov, cvt, add, sub, and_, or_, xor_, not_, shl, shr, setp, selp};
  const bool tests = instruction.opcode == setp;
  return std::ranges::count(opcodes, instruction.opcode) > 0 && instruction.operands[0].kind == Operand::Kind::reg &&
         instruction.words.size() == 1 + tests + instruction.types.size() &&
         std::ranges::none_of(instruction.types, is_float);
}

/// A register is known if all the instructions that can be reached give it the same value.
class Specialiser {
 public:
  Specialiser(const Function& function, std::span<const Value> arguments)
      : function_(function), arguments_(arguments), registers_(function.registers.size()) {
    while (follow_control()) continue;
  }

  Function result() const {
    std::vector<std::optional<Instruction>> code(function_.code.size());
    for (std::size_t at = 0; at < code.size(); ++at)
      if (is_reached_[at] && guard_of(function_.code[at]) != 0) code[at] = simplified(function_.code[at]);
    drop_unused(code);

    Function made = function_;
    made.code.clear();
    std::vector<std::uint32_t> places;
    for (std::optional<Instruction>& instruction : code) {
      places.push_back(made.code.size());
      if (instruction) made.code.push_back(std::move(*instruction));
    }
    places.push_back(made.code.size());
    for (std::uint32_t& label : made.labels) label = places[label];
    return made;
  }

 private:
  struct Register {
    bool is_set = false;
    Value value;
  };

  Value read(const Operand& operand, Type type) const {
    const Value bits = operand.kind == Operand::Kind::reg         ? registers_[operand.id].value
                       : operand.kind == Operand::Kind::immediate ? Value(operand.value)
                                                                  : std::nullopt;
    return bits ? Value(operand.negated ? ~as(type, *bits) : as(type, *bits)) : std::nullopt;
  }

  Value guard_of(const Instruction& instruction) const {
    return instruction.guard ? read(*instruction.guard, Type::pred) : 1;
  }

  Value argument_for(const Instruction& load) const {
    const Operand& address = load.operands[1];
    const auto parameter = std::ranges::find(function_.parameters, address.parts[0].name, &Variable::name);
    if (parameter == function_.parameters.end() || load.operands[0].kind != Operand::Kind::reg) return std::nullopt;
    const Value& argument = arguments_[parameter - function_.parameters.begin()];
    return argument ? Value(*argument >> (8 * (address.parts[0].value + address.value))) : std::nullopt;
  }

  /// Before it is cut to the result's type.
  Value compute(const Instruction& instruction) const {
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::ld) return argument_for(instruction);
    if (!is_plain_arithmetic(instruction)) return std::nullopt;
    const std::vector<Operand>& operands = instruction.operands;
    const Type type = instruction.types.back();
    const Value a = read(operands[1], type);
    if (operands.size() == 2) return a && opcode == Opcode::not_ ? Value(~*a) : a;

    const Value b = read(operands[2], opcode == Opcode::shl || opcode == Opcode::shr ? Type::u32 : type);
    if (opcode == Opcode::selp) {
      const Value choice = read(operands[3], Type::pred);
      return choice ? (*choice != 0 ? a : b) : std::nullopt;
    }
    const std::uint64_t decisive = opcode == Opcode::or_ ? as(type, ~0ULL) : 0;
    if ((opcode == Opcode::and_ || opcode == Opcode::or_) && (a == decisive || b == decisive)) return decisive;
    if (!a || !b) return std::nullopt;
    switch (opcode) {
      case Opcode::add: return *a + *b;
      case Opcode::sub: return *a - *b;
      case Opcode::and_: return *a & *b;
      case Opcode::or_: return *a | *b;
      case Opcode::xor_: return *a ^ *b;
      case Opcode::shl: return *b < 64 ? *a << *b : 0;
      case Opcode::shr:
        if (is_signed(type)) return static_cast<std::int64_t>(*a) >> std::min<std::uint64_t>(*b, 63);
        return *b < 64 ? *a >> *b : 0;
      default: return compare(instruction, *a, *b);
    }
  }

  /// Says whether it learnt something.
  bool set_results(const Instruction& instruction) {
    Value value = compute(instruction);
    bool changed = false;
    for (const Operand& result : results_of(instruction)) {
      if (result.kind != Operand::Kind::reg) continue;
      const Type made = instruction.opcode == Opcode::setp ? Type::pred : instruction.type();
      if (value) value = as(function_.registers[result.id], as(made, *value));
      Register& known = registers_[result.id];
      const Value merged = !known.is_set || known.value == value ? value : std::nullopt;
      changed |= !std::exchange(known.is_set, true);
      changed |= std::exchange(known.value, merged) != merged;
    }
    return changed;
  }

  bool follow_control() {
    bool changed = false;
    is_reached_.assign(function_.code.size(), false);
    for (std::vector<std::uint32_t> starts{0}; !starts.empty();) {
      std::uint32_t at = starts.back();
      starts.pop_back();
      for (; at < function_.code.size() && !is_reached_[at]; ++at) {
        is_reached_[at] = true;
        const Instruction& instruction = function_.code[at];
        const Value runs = guard_of(instruction);
        if (runs == 0) continue;
        changed |= set_results(instruction);
        if (instruction.opcode == Opcode::bra) starts.push_back(function_.labels[instruction.operands[0].id]);
        if (runs && (instruction.opcode == Opcode::bra || instruction.opcode == Opcode::ret)) break;
      }
    }
    return changed;
  }

  Instruction simplified(Instruction instruction) const {
    if (guard_of(instruction)) instruction.guard.reset();
    const std::span results = results_of(instruction);
    if (results.size() != 1 || results[0].kind != Operand::Kind::reg) return instruction;
    const Value value = registers_[results[0].id].value;
    if (!value) return instruction;
    const unsigned bits = 8 * size_of(function_.registers[results[0].id]);
    return make_instruction(bits == 0 ? "mov.pred" : "mov.b" + std::to_string(bits),
                            {results[0], Operand::immediate(*value)});
  }

  void drop_unused(std::vector<std::optional<Instruction>>& code) const {
    std::vector<std::uint32_t> readers(registers_.size());
    for (const std::optional<Instruction>& instruction : code)
      if (instruction)
        for (const std::uint32_t id : registers_read_by(*instruction)) ++readers[id];
    for (auto each = code.rbegin(); each != code.rend(); ++each) {
      std::optional<Instruction>& instruction = *each;
      if (!instruction || !is_plain_arithmetic(*instruction) || readers[instruction->operands[0].id] > 0) continue;
      for (const std::uint32_t id : registers_read_by(*instruction)) --readers[id];
      instruction.reset();
    }
  }

  const Function& function_;
  std::span<const Value> arguments_;
  std::vector<Register> registers_;
  std::vector<bool> is_reached_;
};

}  // namespace

Function specialise(const Function& function, std::span<const Value> arguments) {
  return Specialiser(function, arguments).result();
}

}  // namespace warpscope::ptx
