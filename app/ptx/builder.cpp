#include "ptx/builder.hpp"

#include <magic_enum/magic_enum.hpp>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "ptx/accesses.hpp"

namespace warpscope::ptx {
namespace {

void check_size(std::size_t instructions) {
  constexpr std::size_t most = 500'000;
  if (instructions >= most)
    throw InputError("with its calls inlined, this kernel passes the limit of {} instructions", most);
}

}  // namespace

Operand Builder::new_register(Type type) {
  kernel_.registers.push_back(type);
  return Operand::reg(static_cast<std::uint32_t>(kernel_.registers.size() - 1));
}

Operand Builder::new_label() {
  check_size(labels_.size() / 4);  // Calls of empty functions make nothing but labels.
  labels_.push_back(0);
  return Operand::label(static_cast<std::uint32_t>(labels_.size() - 1));
}

void Builder::place(const Operand& label) { labels_[label.id] = static_cast<std::uint32_t>(kernel_.code.size()); }

Instruction& Builder::append(Instruction instruction) {
  check_size(kernel_.code.size());
  instruction.source = source_;
  instruction.inlined = {};
  instruction.access = access_of(instruction);
  return kernel_.code.emplace_back(std::move(instruction));
}

Instruction& Builder::emit(std::string_view spelling, std::vector<Operand> operands) {
  return append(make_instruction(spelling, std::move(operands)));
}

Operand Builder::compute(Type type, std::string_view spelling, std::vector<Operand> sources) {
  Operand result = new_register(type);
  sources.insert(sources.begin(), result);
  emit(spelling, std::move(sources));
  return result;
}

void Builder::jump_if_equal(const Operand& value, std::uint64_t wanted, const Operand& label) {
  const char* compare = size_of(type_of(value)) == 8 ? "setp.eq.u64" : "setp.eq.u32";
  const Operand equal = compute(Type::pred, compare, {value, Operand::immediate(wanted)});
  emit("bra", {label}).guard = equal;
}

Operand Builder::load_stack(Type type, std::uint32_t offset) {
  return compute(size_of(type) == 1 ? Type::b16 : type, fmt::format("ld.stack.{}", magic_enum::enum_name(type)),
                 {Operand::address(Operand::immediate(0), offset)});
}

void Builder::store_stack(Type type, std::uint32_t offset, const Operand& value) {
  emit(fmt::format("st.stack.{}", magic_enum::enum_name(type)),
       {Operand::address(Operand::immediate(0), offset), value});
}

Type Builder::type_of(const Operand& operand) const {
  return operand.kind == Operand::Kind::reg ? kernel_.registers[operand.id] : Type::b64;
}

void Builder::caveat(std::string_view sentence) { add_once(kernel_.caveats, sentence); }

void refuse(std::string_view what, Location source, std::uint32_t ptx_line) {
  Refusal refusal("line {} (PTX line {}) uses {}, which Warpscope cannot run", source.line, ptx_line, what);
  refusal.file = source.file;
  throw refusal;
}

void refuse(const Instruction& instruction) {
  refuse(fmt::format("the instruction {}", instruction.spelling()), instruction.source, instruction.ptx_line);
}

}  // namespace warpscope::ptx
