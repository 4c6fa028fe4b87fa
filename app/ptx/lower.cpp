#include <deque>
#include <utility>

#include "base/error.hpp"
#include "ptx/accesses.hpp"
#include "ptx/address_space.hpp"
#include "ptx/builder.hpp"
#include "ptx/builtins.hpp"
#include "ptx/expand.hpp"
#include "ptx/kernel.hpp"
#include "ptx/link.hpp"
#include "ptx/order_blocks.hpp"
#include "ptx/spin_loops.hpp"
#include "ptx/symbols.hpp"
#include "ptx/system_calls.hpp"

namespace warpscope::ptx {
namespace {

using Kind = Operand::Kind;

constexpr std::uint64_t max_local_bytes = 512 << 10;
constexpr unsigned max_inline_depth = 128;
/// A recursive function gets one copy for each depth, until either limit is reached.
constexpr unsigned max_recursion_depth = 64;
constexpr std::size_t max_recursive_instructions = 20'000;

struct Slot {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};
using Slots = std::unordered_map<std::string, Slot>;

/// One copy of a function's body.
struct Instance {
  const Function& function;
  /// Its call arguments, results and local arrays, in the thread's local memory; `top` is past the last of them.
  Slots slots;
  std::uint32_t top = 0;
  /// Where `ret` goes. The kernel itself has none.
  std::optional<Operand> after;
  Location caller;
  unsigned inline_depth = 0;
  unsigned recursion_depth = 0;
  /// Its instructions are ours, so they are not counted.
  bool is_builtin = false;
  std::uint32_t first_register = 0;
  std::uint32_t first_label = 0;
};

/// The copy of a recursive function that all callers at one depth jump to. Its arguments and results have places of
/// their own below every frame, and `ticket` says which caller to return to.
struct SharedCopy {
  const Function* function = nullptr;
  unsigned depth = 0;
  Location caller;
  Operand entry;
  Operand ticket;
  std::vector<Operand> returns;
};

class Lowering {
 public:
  Lowering(const File& file, const Function& entry, const std::set<std::uint32_t>& user_files, Kernel& kernel,
           bool is_linked)
      : kernel_(kernel),
        user_files_(user_files),
        symbols_(file, entry, kernel, is_linked),
        out_(kernel, entry.location),
        system_(file, kernel, out_) {
    Instance root{.function = entry, .caller = entry.location};
    for (const Function& function : file.functions) {
      if (!symbols_.reaches(function) || !symbols_.is_recursive(function)) continue;
      for (const auto* variables : {&function.parameters, &function.results})
        for (const Variable& variable : *variables) mailboxes_[&function][variable.name] = allocate(root, variable);
    }
    emit_body(root);
    for (std::size_t i = 0; i < copies_.size(); ++i) emit_shared_copy(copies_[i]);
    order_blocks(kernel, out_.labels());
  }

 private:
  Slot allocate(Instance& instance, const Variable& variable) {
    const std::uint64_t offset = align_up(instance.top, std::max(variable.alignment, 8U));
    if (offset + variable.bytes > max_local_bytes)
      throw InputError("this kernel needs more than the limit of {} KiB of local memory a thread",
                       max_local_bytes >> 10);
    instance.top = static_cast<std::uint32_t>(align_up(offset + variable.bytes, 4));
    kernel_.local_bytes = std::max(kernel_.local_bytes, instance.top);
    return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(variable.bytes)};
  }

  void copy_slot(Slot to, Slot from) {
    for (std::uint32_t i = 0; i < std::min(to.bytes, from.bytes); i += 4)
      out_.store_stack(Type::b32, to.offset + i, out_.load_stack(Type::b32, from.offset + i));
  }

  Location credit(const Instance& instance, const Instruction& instruction) const {
    for (const Location& location : instruction.inlined)
      if (location.line != 0 && user_files_.contains(location.file)) return location;
    if (instruction.inlined.empty() && instance.caller.file == 0) return {0, instruction.ptx_line};
    const bool continues_user_line =
        !instruction.inlined.empty() && user_files_.contains(instruction.inlined.back().file);
    return continues_user_line ? out_.source() : instance.caller;
  }

  void emit_body(Instance& instance) {
    const Function& function = instance.function;
    out_.locate(instance.caller);
    for (const Variable& variable : function.variables)
      if (variable.space == Space::local || variable.space == Space::param)
        instance.slots[variable.name] = allocate(instance, variable);
    instance.first_register = static_cast<std::uint32_t>(kernel_.registers.size());
    kernel_.registers.insert(kernel_.registers.end(), function.registers.begin(), function.registers.end());
    instance.first_label = static_cast<std::uint32_t>(out_.labels().size());
    for (std::size_t i = 0; i < function.labels.size(); ++i) out_.new_label();

    std::uint32_t label = 0;
    for (std::size_t i = 0; i <= function.code.size(); ++i) {
      for (; label < function.labels.size() && function.labels[label] == i; ++label)
        out_.place(Operand::label(instance.first_label + label));
      if (i < function.code.size()) emit(instance, function.code[i]);
    }
    if (!instance.after) out_.emit("exit");
  }

  void emit(const Instance& instance, Instruction instruction) {
    instruction.source = instance.is_builtin ? instance.caller : credit(instance, instruction);
    if (instance.is_builtin) instruction.ptx_line = 0;
    out_.locate(instruction.source);
    // It orders this grid against others, and grids run one after another here.
    if (instruction.words.front() == "griddepcontrol") return;
    if (instruction.opcode == Opcode::unknown) refuse(instruction);
    if (instruction.guard) {
      translate(instance, instruction, *instruction.guard);
      if (instruction.guard->kind != Kind::reg || out_.type_of(*instruction.guard) != Type::pred) refuse(instruction);
    }

    // The engines guard only plain instructions and jumps; anything else is jumped over.
    std::optional<Operand> skip;
    if (instruction.guard && !can_be_guarded(instruction)) {
      skip = out_.new_label();
      instruction.guard->negated ^= true;
      out_.emit("bra", {*skip}).guard = std::exchange(instruction.guard, std::nullopt);
    }

    if (instruction.opcode == Opcode::call) {
      emit_call(instance, instruction);
    } else if (instruction.opcode == Opcode::ret && instance.after) {
      out_.emit("bra", {*instance.after});
    } else {
      if (instruction.space() == Space::param) retarget_parameter(instance, instruction);
      for (Operand& operand : instruction.operands) translate(instance, instruction, operand);
      if (!expand_with_builtins(out_, instruction, builtins_for(instance))) expand(out_, std::move(instruction));
    }
    if (skip) out_.place(*skip);
  }

  /// Only a kernel's own parameters are in parameter space; those of calls are in local memory.
  static void retarget_parameter(const Instance& instance, Instruction& instruction) {
    const auto address = std::ranges::find(instruction.operands, Kind::address, &Operand::kind);
    const bool is_slot = address != instruction.operands.end() && instance.slots.contains(address->parts[0].name);
    if (!is_slot && instance.function.is_kernel) return;
    std::ranges::replace_if(
        instruction.words, [](const std::string& word) { return word.starts_with("param"); },
        is_slot ? "stack" : "local");
  }

  std::uint64_t address_of(const Instance& instance, const Instruction& instruction, const Operand& symbol,
                           bool is_generic) const {
    if (const auto slot = instance.slots.find(symbol.name); slot != instance.slots.end()) {
      const std::uint64_t origin =
          instruction.has("stack") ? 0 : local_base + (is_generic ? window_of(local_region) : 0);
      return origin + slot->second.offset + symbol.value;
    }
    const std::optional<Place> place = symbols_.find(instance.function, symbol.name);
    if (!place) refuse(symbol.name, instruction.source, instruction.ptx_line);
    return place->address + symbol.value + (is_generic && place->space == Space::shared ? window_of(shared_region) : 0);
  }

  void translate(const Instance& instance, const Instruction& instruction, Operand& operand, bool is_generic = false) {
    if (operand.kind == Kind::symbol) {
      operand = Operand::immediate(address_of(instance, instruction, operand, is_generic));
    } else if (operand.kind == Kind::label) {
      operand.id += instance.first_label;
    } else if (operand.kind == Kind::reg) {
      operand.id += instance.first_register;
      if (out_.type_of(operand) == Type::none) refuse(instruction);
    }
    for (Operand& part : operand.parts)
      translate(instance, instruction, part, operand.kind == Kind::address && instruction.space() == Space::generic);
    if (operand.kind == Kind::address && operand.parts[0].kind == Kind::immediate)
      operand.value += std::exchange(operand.parts[0].value, 0);
  }

  static std::vector<Slot> slots_of(const Instance& instance, const Instruction& call,
                                    const std::vector<Operand>& names) {
    std::vector<Slot> slots;
    for (const Operand& name : names) {
      const auto slot = instance.slots.find(name.name);
      if (slot == instance.slots.end()) refuse("a call that passes registers", call.source, call.ptx_line);
      slots.push_back(slot->second);
    }
    return slots;
  }

  void emit_call(const Instance& instance, const Instruction& instruction) {
    Call call = call_of(instruction);
    const std::vector<Slot> arguments = slots_of(instance, instruction, call.arguments);
    const std::vector<Slot> results = slots_of(instance, instruction, call.results);
    const std::vector<const Function*> callees = symbols_.callees(instruction);
    if (call.target.kind == Kind::symbol) {
      if (callees.empty()) return emit_system_call(instance, instruction, call.target.name, arguments, results);
      return enter(instance, *callees.front(), arguments, results);
    }

    translate(instance, instruction, call.target);
    const Operand after = out_.new_label();
    std::vector<Operand> entries;
    for (const Function* callee : callees) {
      entries.push_back(out_.new_label());
      out_.jump_if_equal(call.target, symbols_.find({}, callee->name)->address, entries.back());
    }
    emit_trap("a call through a pointer that holds no function");
    for (std::size_t i = 0; i < callees.size(); ++i) {
      out_.place(entries[i]);
      enter(instance, *callees[i], arguments, results);
      out_.emit("bra", {after});
    }
    out_.place(after);
  }

  void emit_system_call(const Instance& instance, const Instruction& call, const std::string& name,
                        const std::vector<Slot>& arguments, const std::vector<Slot>& results) {
    constexpr std::uint32_t dim3_bytes = 12;
    std::vector<Operand> words;
    for (const Slot& slot : arguments)
      for (std::uint32_t at = 0; at < (slot.bytes == dim3_bytes ? dim3_bytes : 1); at += 4)
        words.push_back(out_.load_stack(word_of(slot), slot.offset + at));
    const Operand result = system_.emit(call, name, words, builtins_for(instance));
    for (const Slot& slot : results) {
      if (result.kind == Kind::reg && size_of(out_.type_of(result)) != slot.bytes) refuse(call);
      out_.store_stack(word_of(slot), slot.offset, result);
    }
  }

  static Type word_of(Slot slot) { return slot.bytes == 8 ? Type::b64 : Type::b32; }

  BuiltinCall builtins_for(const Instance& caller) {
    return [this, &caller](std::string_view name, const std::vector<Operand>& arguments) {
      return call_builtin(caller, builtin(name), arguments);
    };
  }

  Operand call_builtin(const Instance& caller, const Function& function, const std::vector<Operand>& arguments) {
    Instance callee{.function = function,
                    .top = caller.top,
                    .after = out_.new_label(),
                    .caller = out_.source(),
                    .is_builtin = true};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Slot slot = callee.slots[function.parameters[i].name] = allocate(callee, function.parameters[i]);
      out_.store_stack(word_of(slot), slot.offset, arguments[i]);
    }
    Slot result;
    for (const Variable& variable : function.results) result = callee.slots[variable.name] = allocate(callee, variable);
    emit_body(callee);
    out_.place(*callee.after);
    return result.bytes == 0 ? Operand{} : out_.load_stack(word_of(result), result.offset);
  }

  void emit_trap(std::string reason) { out_.emit("trap", {{.name = std::move(reason)}}); }

  void enter(const Instance& caller, const Function& function, const std::vector<Slot>& arguments,
             const std::vector<Slot>& results) {
    const Location source = out_.source();
    if (symbols_.is_recursive(function)) return enter_shared_copy(caller, function, arguments, results);
    if (caller.inline_depth == max_inline_depth)
      throw InputError("calls nest deeper than the limit of {}", max_inline_depth);
    Instance callee{.function = function,
                    .top = caller.top,
                    .after = out_.new_label(),
                    .caller = source,
                    .inline_depth = caller.inline_depth + 1,
                    .recursion_depth = caller.recursion_depth};
    for (std::size_t i = 0; i < arguments.size(); ++i) callee.slots[function.parameters[i].name] = arguments[i];
    for (std::size_t i = 0; i < results.size(); ++i) callee.slots[function.results[i].name] = results[i];
    emit_body(callee);
    out_.place(*callee.after);
    out_.locate(source);
  }

  void enter_shared_copy(const Instance& caller, const Function& function, const std::vector<Slot>& arguments,
                         const std::vector<Slot>& results) {
    const unsigned depth = caller.recursion_depth + 1;
    if (depth > max_recursion_depth || (depth > 4 && kernel_.code.size() > max_recursive_instructions))
      return emit_trap(fmt::format("recursion deeper than Warpscope's limit, here {} calls", depth - 1));
    out_.caveat("Recursive calls run as jumps, so lanes may rejoin at other places than on the hardware.");
    auto copy =
        std::ranges::find_if(copies_, [&](const SharedCopy& c) { return c.function == &function && c.depth == depth; });
    if (copy == copies_.end())
      copy = copies_.insert(copy, {&function, depth, out_.source(), out_.new_label(), out_.new_register(Type::b32)});

    const Slots& mailbox = mailboxes_[&function];
    for (std::size_t i = 0; i < arguments.size(); ++i) copy_slot(mailbox.at(function.parameters[i].name), arguments[i]);
    out_.emit("mov.b32", {copy->ticket, Operand::immediate(copy->returns.size())});
    out_.emit("bra", {copy->entry});
    out_.place(copy->returns.emplace_back(out_.new_label()));
    for (std::size_t i = 0; i < results.size(); ++i) copy_slot(results[i], mailbox.at(function.results[i].name));
  }

  /// Copies are emitted in order of depth, so all of this one's callers, and their frames, exist by now.
  void emit_shared_copy(const SharedCopy& copy) {
    const Function& function = *copy.function;
    const Slots& mailbox = mailboxes_[&function];
    Instance callee{.function = function,
                    .top = kernel_.local_bytes,
                    .after = out_.new_label(),
                    .caller = copy.caller,
                    .recursion_depth = copy.depth};
    out_.place(copy.entry);
    for (const Variable& result : function.results) callee.slots[result.name] = allocate(callee, result);
    for (const Variable& parameter : function.parameters)
      copy_slot(callee.slots[parameter.name] = allocate(callee, parameter), mailbox.at(parameter.name));
    emit_body(callee);
    out_.place(*callee.after);
    for (const Variable& result : function.results) copy_slot(mailbox.at(result.name), callee.slots[result.name]);
    for (std::size_t i = 1; i < copy.returns.size(); ++i) out_.jump_if_equal(copy.ticket, i, copy.returns[i]);
    out_.emit("bra", {copy.returns.front()});
  }

  Kernel& kernel_;
  const std::set<std::uint32_t>& user_files_;
  Symbols symbols_;
  Builder out_;
  SystemCalls system_;
  std::unordered_map<const Function*, Slots> mailboxes_;
  std::deque<SharedCopy> copies_;
};

/// Accesses at fixed places are not guarded when they run, so they are checked here.
void check_fixed_accesses(Kernel& kernel) {
  for (Instruction& instruction : kernel.code) {
    const bool reads_parameter = instruction.opcode == Opcode::ld && !instruction.access;
    if (!reads_parameter && (!instruction.access || instruction.access->space != Space::stack)) continue;
    std::uint64_t& offset = instruction.operands[instruction.opcode == Opcode::ld].value;
    if (reads_parameter) offset -= region_base(parameter_region);
    const std::uint64_t bytes = vector_length(instruction) * size_of(instruction.type());
    const std::uint64_t size =
        reads_parameter ? align_up(kernel.parameter_bytes, 16) : align_up(kernel.local_bytes, 16);
    if (offset >= size || offset % bytes != 0) refuse(instruction);
  }
}

Kernel lower(const File& file, std::string_view symbol, const std::set<std::uint32_t>& user_files, bool is_linked) {
  const auto entry = std::ranges::find(file.functions, symbol, &Function::name);
  if (entry == file.functions.end() || !entry->is_kernel || !entry->is_defined)
    throw InputError("the PTX defines no kernel {}", symbol);
  Kernel kernel{.symbol = entry->name,
                .ptx_version = file.version,
                .max_threads = entry->max_threads,
                .required_block = entry->required_block};
  const Lowering lowering(file, *entry, user_files, kernel, is_linked);
  check_fixed_accesses(kernel);
  mark_spin_loops(kernel);
  kernel.local_bytes = static_cast<std::uint32_t>(align_up(kernel.local_bytes, 16));
  return kernel;
}

}  // namespace

Kernel lower(const File& file, std::string_view symbol, const std::set<std::uint32_t>& user_files) {
  return lower(file, symbol, user_files, uses_device_runtime(file));
}

Kernel lower_linked(const File& file, std::string_view symbol, const std::set<std::uint32_t>& user_files) {
  return lower(file, symbol, user_files, true);
}

}  // namespace warpscope::ptx
