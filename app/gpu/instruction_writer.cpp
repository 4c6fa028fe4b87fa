#include "gpu/instruction_writer.hpp"

#include <magic_enum/magic_enum.hpp>

#include <bit>

#include "analysis/rules/races.hpp"
#include "gpu/probe_state.hpp"
#include "ptx/builder.hpp"

namespace warpscope::gpu {
namespace {

using ptx::Instruction;
using ptx::Opcode;
using ptx::Operand;
using ptx::Space;
using ptx::Special;

/// For each instruction, whether its probe is pasted. That halves a probe's time, but the time of ptxas grows with the
/// square of their number, so a long kernel gets them only in its loops, or not at all.
std::vector<bool> choose_pasted(const ptx::Kernel& kernel, const ProbePlan& plan) {
  constexpr std::size_t most = 24;
  const auto fits = [&](const std::vector<bool>& chosen) {
    std::size_t count = 0;
    for (std::size_t at = 0; at < chosen.size(); ++at) count += chosen[at] && plan.sites[at] && !plan.group_of[at];
    return count <= most;
  };
  std::vector<bool> chosen(kernel.code.size(), true);
  if (fits(chosen)) return chosen;
  std::size_t loop_start = chosen.size();
  for (std::size_t at = chosen.size(); at-- > 0;) {
    if (kernel.code[at].opcode == Opcode::bra)
      loop_start = std::min<std::size_t>(loop_start, kernel.code[at].operands[0].id);
    chosen[at] = loop_start <= at;
  }
  return fits(chosen) ? chosen : std::vector<bool>(chosen.size());
}

Operand text(std::string spelt) { return {.kind = Operand::Kind::symbol, .name = std::move(spelt)}; }

/// Drops the state space and the hints that go with one, and names `space` instead unless that is empty.
void set_space(Instruction& instruction, const char* space) {
  std::erase_if(instruction.words, [](const std::string& word) {
    return word == "global" || word == "local" || word == "const" || word == "stack" || word == "nc" ||
           word.starts_with("shared") || word.starts_with("param") || word.starts_with("L1::") ||
           word.starts_with("L2::");
  });
  const auto is_vector = [](const std::string& word) { return word == "v2" || word == "v4"; };
  if (*space != '\0')
    instruction.words.insert(std::find_if(instruction.words.begin(), instruction.words.end() - 1, is_vector), space);
}

std::string constant_at(Special special) {
  return fmt::format("[{}+{}]", run_symbol, offsetof(RunConstants, specials) + 4 * static_cast<std::size_t>(special));
}

}  // namespace

InstructionWriter::InstructionWriter(PtxWriter& out, const Program& program, const ProbePlan& plan)
    : out_(out),
      kernel_(program.kernel),
      plan_(plan),
      sharing_(share_registers(kernel_)),
      names_([this](const Operand& reg) {
        return fmt::format("%u{}", is_temporary(reg) ? reg.id : sharing_.home[reg.id]);
      }),
      is_pasted_(choose_pasted(kernel_, plan)),
      checks_(std::to_string(plan.log2_shadow_bytes + (plan.checks_races ? 4 : 0))) {}

ptx::Type InstructionWriter::type_of(const Operand& operand) const {
  return operand.kind == Operand::Kind::reg ? kernel_.registers[operand.id] : ptx::Type::none;
}

bool InstructionWriter::is_temporary(const Operand& operand) const {
  return operand.kind != Operand::Kind::reg || sharing_.is_temporary[operand.id];
}

void InstructionWriter::declare() {
  for (std::uint32_t id = 0; id < kernel_.registers.size(); ++id)
    if (sharing_.is_temporary[id] || sharing_.home[id] == id)
      out_.line(".reg .{} %u{};", magic_enum::enum_name(kernel_.registers[id]), id);
  out_.line(".reg .pred %guarded, %valid; .reg .b32 %active, %narrow, %value; .reg .b64 %wide, %stack;");
  if (!plan_.groups.empty()) out_.line(".reg .pred %plain<{0}>; .reg .b32 %start<{0}>;", plan_.groups.size());
  if (kernel_.local_bytes > 0)
    out_.line(".local .align 16 .b8 stack[{}]; cvta.local.u64 %stack, stack;", kernel_.local_bytes);
  else
    out_.line("mov.b64 %stack, 0;");

  out_.line(".reg .b32 %tid_x, %tid_y, %tid_z, %ctaid_x, %ctaid_y, %ctaid_z, %warp;");
  out_.line("{{ .reg .b32 extent, rest; .reg .b64 wide_extent, wide_rest, part;");
  out_.line("mov.u32 rest, %tid.x; shr.u32 %warp, rest, 5; mov.b64 wide_rest, %block;");
  for (const auto& [axis, in_block, in_grid] :
       {std::tuple('x', Special::ntid_x, Special::nctaid_x), {'y', Special::ntid_y, Special::nctaid_y}}) {
    out_.line("ld.const.u32 extent, {}; rem.u32 %tid_{}, rest, extent; div.u32 rest, rest, extent;",
              constant_at(in_block), axis);
    out_.line("ld.const.u32 wide_extent, {}; rem.u64 part, wide_rest, wide_extent; cvt.u32.u64 %ctaid_{}, part;",
              constant_at(in_grid), axis);
    out_.line("div.u64 wide_rest, wide_rest, wide_extent;");
  }
  out_.line("mov.u32 %tid_z, rest; cvt.u32.u64 %ctaid_z, wide_rest; }}");
}

void InstructionWriter::move_to(std::string_view into, unsigned bits, const Operand& operand, std::string_view guard) {
  const ptx::Type type = type_of(operand);
  const unsigned held = 8 * size_of(type);
  const std::string prefix = guard.empty() ? "" : fmt::format("@{} ", guard);
  if (type == ptx::Type::pred)
    out_.line("{}selp.b{} {}, {:d}, {:d}, {};", prefix, bits, into, !operand.negated, operand.negated, names_(operand));
  else if (type == ptx::Type::none)
    out_.line("{}mov.b{} {}, {};", prefix, bits, into,
              bits == 32 ? static_cast<std::uint32_t>(operand.value) : static_cast<std::int64_t>(operand.value));
  else if (held == bits)
    out_.line("{}mov.b{} {}, {};", prefix, bits, into, name(operand));
  else
    out_.line("{{ .reg .b{0} raw; mov.b{0} raw, {1}; {2}cvt.u{3}.u{0} {4}, raw; }}", held, name(operand), prefix, bits,
              into);
}

void InstructionWriter::write(std::uint32_t index) {
  const Instruction& instruction = kernel_.code[index];
  std::string lanes = "%on";
  if (instruction.guard) {
    out_.line("and.pred %guarded, %on, {};", name(*instruction.guard));
    lanes = "%guarded";
  }
  if (plan_.group_of[index]) return write_grouped_load(index);
  if (plan_.sites[index]) return write_access(instruction, *plan_.sites[index], lanes, is_pasted_[index]);
  if (instruction.access) return write_stack_access(instruction, lanes);
  switch (instruction.opcode) {
    case Opcode::ld: return write_parameter_load(instruction, lanes);
    case Opcode::mma: return write_through_copies(instruction, "", lanes);
    case Opcode::prefetch: return;
    case Opcode::activemask:
      return out_.line("vote.sync.ballot.b32 %active, {0}, -1; @{0} mov.b32 {1}, %active;", lanes,
                       name(instruction.operands.at(0)));
    case Opcode::print:
      move_to("%wide", 64, instruction.operands[1]);
      out_.line("selp.b32 %active, 1, 0, {};", lanes);
      return out_.probe("cold_print", {"%active", name(instruction.operands[0]), "%wide", "%stack", "%clock_now"});
    default: break;
  }
  if (std::ranges::count(instruction.operands, Operand::Kind::address, &Operand::kind) > 0) refuse(instruction);
  if (!instruction.operands.empty() && instruction.operands.back().kind == Operand::Kind::special)
    return write_special(instruction, lanes);
  write_plain(instruction, lanes);
}

void InstructionWriter::write_plain(Instruction instruction, const std::string& lanes) {
  // Without a rounding mode ptxas may fuse a product and a sum, and then the engines would differ in the last bit.
  const bool may_fuse =
      instruction.opcode == Opcode::add || instruction.opcode == Opcode::sub || instruction.opcode == Opcode::mul;
  if (may_fuse && is_float(instruction.type()) && !instruction.has("rn") && !instruction.has("rz") &&
      !instruction.has("rm") && !instruction.has("rp"))
    instruction.words.insert(instruction.words.begin() + 1, "rn");
  // A value that never leaves its block may be computed by all lanes. ptxas then sees that it is not alive before.
  const std::span results = results_of(instruction);
  const bool is_harmless = !instruction.guard && !results.empty() &&
                           std::ranges::all_of(results, [&](const Operand& result) { return is_temporary(result); });
  out_.instruction(instruction, is_harmless ? "" : lanes, names_);
}

void InstructionWriter::write_special(const Instruction& instruction, const std::string& lanes) {
  Instruction moved = instruction;
  Operand& source = moved.operands.back();
  const auto special = static_cast<Special>(source.id);
  if (special == Special::warpid) {
    source = text("%warp");
  } else if (special <= Special::tid_z || (special >= Special::ctaid_x && special <= Special::ctaid_z)) {
    source = text(fmt::format("%{}", magic_enum::enum_name(special)));
  } else if (special <= Special::nctaid_z || special >= Special::dynamic_smem_size) {
    out_.line("ld.const.u32 %value, {};", constant_at(special));
    source = text("%value");
  }
  write_plain(std::move(moved), lanes);
}

void InstructionWriter::write_parameter_load(Instruction instruction, const std::string& lanes) {
  set_space(instruction, "const");
  instruction.operands[1] = Operand::address(text(run_symbol), sizeof(RunConstants) + instruction.operands[1].value);
  write_plain(std::move(instruction), lanes);
}

void InstructionWriter::write_stack_access(Instruction instruction, const std::string& lanes) {
  set_space(instruction, "local");
  instruction.operands[instruction.access->operand].parts[0] = text("stack");
  write_plain(std::move(instruction), lanes);
}

/// Runs the instruction under `guard` into zeroed registers of its own, then hands those to `lanes`.
void InstructionWriter::write_through_copies(Instruction instruction, std::string_view guard,
                                             const std::string& lanes) {
  std::string moves;
  out_.line("{{ bar.warp.sync -1;");  // Lanes may have parted inside a probe.
  for (std::size_t i = 0; i < results_of(instruction).size(); ++i) {
    Operand& result =
        instruction.operands[0].parts.empty() ? instruction.operands[0] : instruction.operands[0].parts[i];
    if (result.kind != Operand::Kind::reg) continue;
    const unsigned bits = 8 * size_of(type_of(result));
    const std::string only = is_temporary(result) && !instruction.guard ? "" : "@" + lanes;
    if (bits == 8) {
      out_.line(".reg .b16 copy{0}; mov.b16 copy{0}, 0;", i);
      moves += fmt::format("{} cvt.u8.u16 {}, copy{};\n", only, name(result), i);
    } else {
      out_.line(".reg .b{0} copy{1}; mov.b{0} copy{1}, 0;", bits, i);
      moves += fmt::format("{} mov.b{} {}, copy{};\n", only, bits, name(result), i);
    }
    result = text(fmt::format("copy{}", i));
  }
  out_.instruction(instruction, guard, names_);
  out_.line("{}}}", moves);
}

/// Sets `%plain`, the same in all lanes, to whether nothing is wrong with any of the loads, and if so `%start`.
void InstructionWriter::open_group(std::uint32_t number) {
  const LoadGroup& group = plan_.groups[number];
  const Instruction& first = kernel_.code[group.members.front()];
  out_.line("{{ .reg .b32 address, earliest, written;");
  move_to("address", 32, first.operands[first.access->operand].parts[0]);
  out_.line("add.u32 address, address, {};", static_cast<std::uint32_t>(group.lowest));
  out_.probe("group_start", {"%mask", "address", std::to_string(group.span_bytes), std::to_string(group.site.bytes())});
  out_.line("cvt.u32.u64 address, %result; mov.b32 %start{}, 0;", number);
  out_.line("setp.ne.and.u32 %plain{0}, address, 0, !%logs; @!%plain{0} bra.uni opened{0};", number);
  out_.probe("group_shadow", {"address", checks_});
  out_.line("mov.b32 earliest, 1;");
  for (const std::int32_t piece : group.pieces)
    out_.line("ld.u32 written, [%result+{}]; min.u32 earliest, earliest, written;",
              (static_cast<std::uint32_t>(piece - group.lowest) >> plan_.log2_shadow_bytes) * sizeof(rules::Shadow));
  out_.line("setp.ne.u32 %valid, earliest, 0; vote.sync.all.pred %plain{0}, %valid, -1; @!%plain{0} bra.uni opened{0};",
            number);
  out_.line("add.u32 %narrow, address, {}; selp.b32 %active, 1, 0, %on;", group.site_offset - group.lowest);
  out_.probe("group_count", {std::to_string(std::bit_cast<std::int64_t>(group.site)), "%active", "%narrow", "address"},
             is_pasted_[group.members.front()]);
  out_.line("cvt.u32.u64 %start{0}, %result; }} opened{0}:", number);
}

void InstructionWriter::write_grouped_load(std::uint32_t index) {
  const std::uint32_t number = *plan_.group_of[index];
  const LoadGroup& group = plan_.groups[number];
  if (group.members.front() == index) open_group(number);
  Instruction load = kernel_.code[index];
  out_.aside([&] {
    out_.line("careful{}:", index);
    write_access(load, *plan_.sites[index], "%on", false);
    out_.line("bra.uni loaded{};", index);
  });
  out_.line("@!%plain{} bra.uni careful{};", number, index);
  set_space(load, "shared");
  Operand& address = load.operands[load.access->operand];
  address =
      Operand::address(text(fmt::format("%start{}", number)), static_cast<std::uint32_t>(address.value - group.lowest));
  write_plain(std::move(load), "%on");
  out_.line("loaded{}:", index);
}

void InstructionWriter::write_access(Instruction instruction, rules::Site site, const std::string& lanes, bool pastes) {
  const ptx::Access access = *instruction.access;
  Operand& address = instruction.operands[access.operand];
  if (access.space == Space::shared || access.space == Space::local) {
    move_to("%narrow", 32, address.parts[0]);
    out_.line("add.u32 %narrow, %narrow, {}; cvt.u64.u32 %wide, %narrow;", static_cast<std::uint32_t>(address.value));
  } else {
    move_to("%wide", 64, address.parts[0]);
    out_.line("add.u64 %wide, %wide, {};", static_cast<std::int64_t>(address.value));
  }
  out_.line("selp.b32 %active, 1, 0, {};", lanes);
  if (site.log2_idle_share != 0)
    out_.line("mov.u32 %value, %laneid; shr.u32 %value, {}, %value; and.b32 %active, %active, %value;",
              site.addressing_lanes());

  const std::string bits = std::to_string(std::bit_cast<std::int64_t>(site));
  move_to("%value", 32, stored_value(instruction));
  if (access.space == Space::shared)
    out_.probe("shared_access", {bits, "%active", "%narrow", "%value", "%clock_now", checks_}, pastes);
  else if (access.space == Space::local)
    out_.probe("local_access", {bits, "%active", "%narrow", "%stack"}, pastes);
  else if (access.space == Space::generic)
    out_.probe("cold_generic_access", {bits, "%active", "%wide", "%value", "%clock_now", checks_, "%stack"});
  else
    out_.probe("global_access", {bits, "%active", "%wide"}, pastes);

  out_.line("{{ .reg .b64 pointer; setp.ne.u64 %valid, %result, 0;");
  const char* space = access.space == Space::shared                                    ? "shared"
                      : access.space == Space::generic || access.space == Space::local ? ""
                                                                                       : "global";
  out_.line("{}{}.u64 pointer, %result;", *space == '\0' ? "mov" : "cvta.to.", space);
  if (access.matrix) {
    out_.line("{{ .reg .b64 spare, origin; ld.const.u32 spare, [{}+{}]; mov.u64 origin, shared_memory;", run_symbol,
              offsetof(RunConstants, spare_row));
    out_.line("@!%valid add.u64 pointer, origin, spare; }}");
  }
  set_space(instruction, space);
  address = Operand::address(text("pointer"), 0);
  write_through_copies(std::move(instruction), access.matrix ? "" : "%valid", lanes);
  out_.line("@!%logs bra.uni logged;");
  out_.probe("cold_log_access", {bits, "%active", "%wide", "%result", "%clock_now"});
  out_.line("logged: }}");
}

}  // namespace warpscope::gpu
