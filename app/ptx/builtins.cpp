#include "ptx/builtins.hpp"

#include <fmt/format.h>

#include <cassert>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "ptx/accesses.hpp"
#include "ptx/address_space.hpp"

namespace warpscope::ptx {
namespace {

Operand number(std::uint64_t value) { return Operand::immediate(value); }

/// The `[handle, {coordinates}]` of a texture or surface instruction.
struct Lookup {
  Lookup(const Instruction& instruction, std::size_t operand)
      : is_layered(instruction.has("a1d") || instruction.has("a2d") || instruction.has("acube")),
        is_cube(instruction.has("cube") || instruction.has("acube")),
        axes(instruction.has("3d") || is_cube                  ? 3
             : instruction.has("2d") || instruction.has("a2d") ? 2
             : instruction.has("1d") || instruction.has("a1d") ? 1
                                                               : 0) {
    // A texture has one level, so the operands that choose among levels change nothing.
    const std::size_t choosers = instruction.has("grad") ? 2 : instruction.has("level");
    if (axes == 0 || instruction.operands.size() != 2 + choosers ||
        instruction.operands[operand].parts.size() < 1 + is_layered + axes)
      refuse(instruction);
    const std::vector<Operand>& parts = instruction.operands[operand].parts;
    handle = parts[0];
    if (is_layered) layer = parts[1];
    std::copy_n(parts.begin() + 1 + is_layered, axes, at.begin());
  }

  bool is_layered;
  bool is_cube;
  unsigned axes;
  Operand handle;
  Operand layer = number(0);
  std::array<Operand, 3> at{number(0), number(0), number(0)};
};

void expand_texture(Builder& out, const Instruction& instruction, const BuiltinCall& call) {
  Lookup lookup(instruction, 1);
  const std::vector<Operand>& results = instruction.operands[0].parts;
  if (results.size() != 4 || instruction.types.size() != 2 || size_of(instruction.type()) != 4 ||
      instruction.type() == Type::f16x2)
    refuse(instruction);
  if (lookup.is_cube) {
    const auto part = [&](unsigned which) {
      return call("cube_place", {lookup.handle, number(which), lookup.layer, lookup.at[0], lookup.at[1], lookup.at[2]});
    };
    const Operand face = part(0);
    lookup.at = {part(1), part(2), number(0)};
    lookup.layer = face;
    lookup.axes = 2;
  }
  // One copy of the sampler serves the four channels in turn.
  const Operand channel = out.compute(Type::u32, "mov.u32", {number(0)});
  std::array<Operand, 4> values;
  for (Operand& value : values) value = out.compute(Type::b32, "mov.b32", {number(0)});
  const Operand again = out.new_label();
  out.place(again);
  const Operand sample = call("sample_texture", {lookup.handle, channel, number(instruction.type() == Type::f32),
                                                 number(instruction.types[1] != Type::f32), number(lookup.axes),
                                                 number(lookup.is_cube ? 2 : lookup.is_layered), lookup.layer,
                                                 lookup.at[0], lookup.at[1], lookup.at[2]});
  for (std::size_t i = 0; i < 4; ++i) out.emit("mov.b32", {values[i], i < 3 ? values[i + 1] : sample});
  out.emit("add.u32", {channel, channel, number(1)});
  const Operand has_more = out.compute(Type::pred, "setp.lt.u32", {channel, number(4)});
  out.emit("bra", {again}).guard = has_more;
  for (std::size_t i = 0; i < 4; ++i)
    if (results[i].kind == Operand::Kind::reg)
      out.emit("mov.b32", {results[i], values[i]}).ptx_line = i == 0 ? instruction.ptx_line : 0;
}

void expand_surface(Builder& out, const Instruction& instruction, const BuiltinCall& call) {
  const bool loads = instruction.opcode == Opcode::suld;
  Lookup lookup(instruction, loads);
  if (!instruction.has("b") || lookup.is_cube) refuse(instruction);
  if (lookup.is_layered) lookup.at[lookup.axes++] = lookup.layer;
  const unsigned length = vector_length(instruction);
  const Operand address = call("surface_address", {lookup.handle, number(length * size_of(instruction.type())),
                                                   number(instruction.has("zero") ? 2 : instruction.has("clamp")),
                                                   number(lookup.axes), lookup.at[0], lookup.at[1], lookup.at[2]});
  const Operand is_inside = out.compute(Type::pred, "setp.ne.u64", {address, number(0)});
  const Operand& given = instruction.operands[!loads];
  const std::vector<Operand> parts = given.parts.empty() ? std::vector{given} : given.parts;
  if (loads)
    for (const Operand& part : parts)
      out.emit(fmt::format("mov.b{}", 8 * size_of(out.type_of(part))), {part, number(0)});
  const Operand data = length == 1 ? parts[0] : given;
  const Operand place = Operand::address(address, 0);
  out.emit(fmt::format("{}.global{}.b{}", loads ? "ld" : "st", length == 1 ? "" : fmt::format(".v{}", length),
                       8 * size_of(instruction.type())),
           {loads ? data : place, loads ? place : data})
      .guard = is_inside;
}

void expand_mbarrier(Builder& out, const Instruction& instruction, const BuiltinCall& call) {
  const std::vector<Operand>& operands = instruction.operands;
  const auto address = std::ranges::find(operands, Operand::Kind::address, &Operand::kind);
  if (address == operands.end() || instruction.has("shared::cluster") || instruction.has("expect_tx"))
    refuse(instruction);
  Operand base = address->parts[0];
  if (size_of(out.type_of(base)) < 8) base = out.compute(Type::u64, "cvt.u64.u32", {base});
  const Operand barrier = out.compute(
      Type::u64, "add.u64",
      {base, number(address->value + (instruction.space() == Space::shared ? window_of(shared_region) : 0))});
  Operand argument = address + 1 != operands.end() ? address[1] : number(1);

  if (instruction.opcode == Opcode::cp) {
    // The copies are done already, so only an arrival that was counted beforehand is due.
    if (instruction.has("noinc")) call("mbarrier_arrive", {barrier, number(1), number(0)});
  } else if (instruction.has("init")) {
    call("mbarrier_init", {barrier, argument});
  } else if (instruction.has("arrive") || instruction.has("arrive_drop")) {
    const Operand state = call("mbarrier_arrive", {barrier, argument, number(instruction.has("arrive_drop"))});
    if (operands[0].kind == Operand::Kind::reg)
      out.emit("mov.b64", {operands[0], state}).ptx_line = instruction.ptx_line;
  } else if (instruction.has("test_wait") || instruction.has("try_wait")) {
    if (size_of(out.type_of(argument)) < 8) argument = out.compute(Type::u64, "cvt.u64.u32", {argument});
    out.emit("setp.ne.u32",
             {operands[0], call("mbarrier_test", {barrier, argument, number(instruction.has("parity"))}), number(0)})
        .ptx_line = instruction.ptx_line;
  } else if (!instruction.has("inval")) {
    refuse(instruction);
  }
}

}  // namespace

const File& builtin_library() {
  static const File library = parse(read_file(data_dir() / "ptx" / "builtins.ptx", 1 << 20));
  return library;
}

const Function& builtin(std::string_view name) {
  const File& library = builtin_library();
  const auto function = std::ranges::find(library.functions, name, &Function::name);
  assert(function != library.functions.end());
  return *function;
}

bool expand_with_builtins(Builder& out, const Instruction& instruction, const BuiltinCall& call) {
  if (instruction.opcode == Opcode::tex)
    expand_texture(out, instruction, call);
  else if (instruction.opcode == Opcode::suld || instruction.opcode == Opcode::sust)
    expand_surface(out, instruction, call);
  else if (instruction.has("mbarrier"))
    expand_mbarrier(out, instruction, call);
  else
    return false;
  return true;
}

}  // namespace warpscope::ptx
