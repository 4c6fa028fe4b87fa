#pragma once

#include <map>
#include <span>
#include <vector>

#include "cpu/decoded_kernel.hpp"
#include "cpu/lanewise.hpp"
#include "ptx/flow.hpp"

namespace warpscope::cpu {

using ptx::Opcode;
using ptx::Operand;
using ptx::Type;

/// The x86 control bits that stand in for an instruction's rounding and `.ftz`.
struct FloatMode {
  unsigned rounding = 0;
  bool flushes = false;

  static FloatMode of(const ptx::Instruction& instruction);
};

/// Turns the instructions of one kernel into ops.
class Decoder {
 public:
  explicit Decoder(DecodedKernel& kernel);
  void decode_blocks();

  const ptx::Instruction& instruction() const { return *instruction_; }
  bool has(std::string_view word) const { return instruction_->has(word); }
  Type type() const { return instruction_->type(); }
  const Operand& operand(std::size_t i) const;
  /// The parts of a vector operand; any other operand is its own one part.
  std::span<const Operand> parts(std::size_t i) const;
  const std::optional<rules::Site>& site() const { return kernel_.plan.sites[index_]; }
  const ProbePlan& plan() const { return kernel_.plan; }
  [[noreturn]] void refuse() const;

  /// A register that lives until the end of this instruction.
  Operand temporary(Type type);
  /// The flag of `add.cc`, as a 32-bit register.
  const Operand& carry() const { return carry_; }
  Type register_type(const Operand& operand) const;

  /// PTX lets a register be wider than the instruction's type. These add the ops that cut or extend it.
  Ref source(const Operand& operand, Type type);
  Ref destination(const Operand& operand, Type type);
  Ref constant(Constant value);
  /// The op that writes the destinations, or one that must come before it.
  void append(Op op);
  void prepend(Op op) { kernel_.ops.push_back(std::move(op)); }
  /// Sets a register to what is at `source`, which is as wide as `type`.
  void copy(const Operand& result, Ref source, Type type);

  /// Applies `Function` to each lane: operand 0 = Function(operand 1, ...).
  template <auto Function>
  void emit(const std::vector<Operand>& operands, FloatMode mode = {}) {
    emit(fastest<Lanewise<Function>::run>(), Lanewise<Function>::types, operands, mode);
  }
  template <auto Function>
  void emit(FloatMode mode = {}) {
    emit<Function>(instruction_->operands, mode);
  }
  /// The same for what is rare or gains nothing from vectors.
  template <auto Function>
  void emit_rare(const std::vector<Operand>& operands, FloatMode mode = {}) {
    emit(Lanewise<Function>::run_in_turn, Lanewise<Function>::types, operands, mode);
  }
  template <auto Function>
  void emit_rare(FloatMode mode = {}) {
    emit_rare<Function>(instruction_->operands, mode);
  }
  /// The instruction's operands, then some that pass its modifiers.
  std::vector<Operand> operands_with(std::initializer_list<u64> modifiers) const;

 private:
  void emit(Handler handler, std::span<const Type> types, const std::vector<Operand>& operands, FloatMode mode);
  void decode(u32 index);
  void decode_end(DecodedBlock& block);
  u32 allocate(Type type);
  /// Gives the results places outside the registers, if the instruction can run once for the whole launch.
  bool hoist();
  bool is_set_once(const Operand& result) const;
  Ref place(const Operand& reg);

  DecodedKernel& kernel_;
  const ptx::Kernel& code_;
  std::vector<Type> types_;
  std::vector<u32> homes_;
  std::map<u32, u32> offsets_;
  /// How many instructions set each register, and where those are that never change in a block.
  std::vector<u32> definitions_;
  std::map<u32, Ref> fixed_;
  std::map<Constant, u32> constants_;
  std::map<Type, std::vector<Operand>> temporaries_;
  std::map<Type, std::size_t> temporaries_used_;
  std::vector<Op> extensions_;
  u32 next_predicate_ = 0;
  Operand carry_;
  u32 index_ = 0;
  const ptx::Instruction* instruction_ = nullptr;
};

// One for each family of instructions. Each says whether it knew the instruction.
bool decode_move(Decoder& d);
bool decode_integer(Decoder& d);
bool decode_bits(Decoder& d);
bool decode_real(Decoder& d);
bool decode_comparison(Decoder& d);
bool decode_conversion(Decoder& d);
bool decode_memory(Decoder& d);
bool decode_matrix(Decoder& d);

/// The op that resolves, checks and counts the instruction's address; the next op moves the data.
Op address_op(Decoder& d);
/// Appends one op that does the work of those two, for a load or store in global, shared or generic memory.
void quicken(Decoder& d, std::vector<Op> careful);

}  // namespace warpscope::cpu
