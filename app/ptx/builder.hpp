#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "ptx/kernel.hpp"

namespace warpscope::ptx {

/// Appends instructions to a kernel that is being lowered. Jumps name labels until order_blocks resolves them.
class Builder {
 public:
  explicit Builder(Kernel& kernel, Location source = {}) : kernel_(kernel), source_(source) {}

  Operand new_register(Type type);
  Operand new_label();
  void place(const Operand& label);
  const std::vector<std::uint32_t>& labels() const { return labels_; }

  /// Credits what follows to this line.
  void locate(Location source) { source_ = source; }
  Location source() const { return source_; }

  /// Keeps the instruction's own PTX line, and describes its access.
  Instruction& append(Instruction instruction);
  /// Adds a synthetic instruction.
  Instruction& emit(std::string_view spelling, std::vector<Operand> operands = {});
  /// The same, with a new register of `type` as the destination, which it returns.
  Operand compute(Type type, std::string_view spelling, std::vector<Operand> sources);
  /// Jumps where the 32- or 64-bit `value` equals `wanted`.
  void jump_if_equal(const Operand& value, std::uint64_t wanted, const Operand& label);

  /// Moves a value between a register and a fixed offset of the thread's local memory.
  Operand load_stack(Type type, std::uint32_t offset);
  void store_stack(Type type, std::uint32_t offset, const Operand& value);

  Type type_of(const Operand& operand) const;
  /// Records, once, why counts may differ from the hardware's.
  void caveat(std::string_view sentence);

 private:
  Kernel& kernel_;
  std::vector<std::uint32_t> labels_;
  Location source_;
};

/// Something that the engines do not run. The message names the line; `file` is its `.file` number.
struct Refusal : InputError {
  using InputError::InputError;
  std::uint32_t file = 0;
};

[[noreturn]] void refuse(std::string_view what, Location source, std::uint32_t ptx_line);
[[noreturn]] void refuse(const Instruction& instruction);

}  // namespace warpscope::ptx
