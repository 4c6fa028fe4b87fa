#pragma once

#include <string>

#include "analysis/probe_plan.hpp"
#include "gpu/ptx_writer.hpp"
#include "ptx/flow.hpp"

namespace warpscope::gpu {

/// Writes the user's instructions so that they act only on the lanes in the predicate `%on`, whose ballot is `%mask`.
class InstructionWriter {
 public:
  InstructionWriter(PtxWriter& out, const Program& program, const ProbePlan& plan);

  /// Declares the registers, and works out thread and block indices from `%block`.
  void declare();
  /// Any instruction that does not end a basic block.
  void write(std::uint32_t index);

  std::string name(const ptx::Operand& operand) const { return PtxWriter::operand(operand, names_); }
  /// Puts the operand into the 32- or 64-bit register `into`; a predicate becomes 0 or 1.
  void move_to(std::string_view into, unsigned bits, const ptx::Operand& operand, std::string_view guard = "");

 private:
  ptx::Type type_of(const ptx::Operand& operand) const;
  bool is_temporary(const ptx::Operand& operand) const;
  void write_plain(ptx::Instruction instruction, const std::string& lanes);
  void write_special(const ptx::Instruction& instruction, const std::string& lanes);
  void write_parameter_load(ptx::Instruction instruction, const std::string& lanes);
  void write_stack_access(ptx::Instruction instruction, const std::string& lanes);
  void write_access(ptx::Instruction instruction, rules::Site site, const std::string& lanes, bool pastes);
  void open_group(std::uint32_t number);
  void write_grouped_load(std::uint32_t index);
  void write_through_copies(ptx::Instruction instruction, std::string_view guard, const std::string& lanes);

  PtxWriter& out_;
  const ptx::Kernel& kernel_;
  const ProbePlan& plan_;
  ptx::RegisterSharing sharing_;
  PtxWriter::Names names_;
  std::vector<bool> is_pasted_;
  /// The last argument of the probes of shared memory.
  std::string checks_;
};

}  // namespace warpscope::gpu
