#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ptx/kernel.hpp"

namespace warpscope::ptx {

/// The operands that an instruction writes: the parts of its first one, or none.
std::span<const Operand> results_of(const Instruction& instruction);
/// The registers that it reads, its guard included.
std::vector<std::uint32_t> registers_read_by(const Instruction& instruction);

/// PTX gives each value a register of its own. Values that are never alive together in one thread can share one.
struct RegisterSharing {
  /// For each register, the one whose storage it uses. Both have the same type.
  std::vector<std::uint32_t> home;
  /// Its value never leaves the basic block that sets it. Such registers share only with each other.
  std::vector<bool> is_temporary;
};

RegisterSharing share_registers(const Kernel& kernel);

/// For each instruction, the number of its basic block.
std::vector<std::uint32_t> block_numbers(const Kernel& kernel);
/// The blocks that may run after block `number`.
std::vector<std::uint32_t> successors_of(const Kernel& kernel, const std::vector<std::uint32_t>& block_numbers,
                                         std::uint32_t number);
/// `exit`, `trap` or a failed assert: the thread runs nothing after it.
bool ends_thread(const Instruction& instruction);

}  // namespace warpscope::ptx
