#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/file.hpp"

namespace warpscope::ptx {

/// Instructions [begin, end) of Kernel::code. Only the last may branch, exit or wait for other lanes.
struct BasicBlock {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct Parameter {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

/// Array number i of a kernel is at address shared_base(i) + offset.
struct SharedArray {
  std::string symbol;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  /// `extern __shared__`: its size comes with the launch.
  bool is_dynamic = false;
};

/// One kernel as both engines run it: calls are inlined, symbols are addresses (see address_space.hpp), and blocks
/// are ordered so that only a loop's back edge jumps backwards. Lanes that always run the lowest instruction first
/// therefore rejoin as early as they can.
struct Kernel {
  std::string symbol;
  std::string ptx_version;
  std::vector<Type> registers;
  std::vector<Instruction> code;
  std::vector<BasicBlock> blocks;

  std::vector<Parameter> parameters;
  std::uint32_t parameter_bytes = 0;
  std::vector<SharedArray> shared_arrays;
  std::uint32_t static_shared_bytes = 0;
  /// The `__device__` and `__constant__` variables that it uses, relocated. Number i is in region
  /// first_variable_region + i.
  std::vector<Variable> variables;
  /// Per thread: local arrays, call arguments and frames of recursive calls.
  std::uint32_t local_bytes = 0;
  /// Whether it calls `malloc` or `free`, and whether the rest of the device runtime, as a launch from the device does.
  bool uses_heap = false;
  bool uses_device_runtime = false;

  std::uint32_t max_threads = 0;
  std::optional<std::array<std::uint32_t, 3>> required_block;
  /// Where lowering makes counts differ from the hardware's, a sentence each.
  std::vector<std::string> caveats;
};

/// Flattens the kernel named `symbol`. `user_files` are the `.file` numbers that lines are credited to;
/// code with no `.loc` at all is credited to its PTX line in file 0.
/// Throws InputError, naming the instruction and line, for what the engines do not run.
Kernel lower(const File& file, std::string_view symbol, const std::set<std::uint32_t>& user_files);

/// A branch that lanes can disagree on: conditional, and written in the PTX rather than added by lowering.
bool is_conditional_branch(const Instruction& instruction);
/// `bar` or `barrier` for the block or a part of it, as opposed to `bar.warp.sync`.
bool is_block_barrier(const Instruction& instruction);
/// For an instruction that waits for other lanes of its warp, the operand that names them.
std::optional<Operand> member_mask(const Instruction& instruction);

/// The operands of a block barrier.
struct Barrier {
  Operand id;
  /// How many threads take part, where that is not the whole block.
  std::optional<Operand> threads;
  /// For `bar.red`.
  std::optional<Operand> result;
  std::optional<Operand> vote;
  bool waits = true;
};
Barrier barrier_of(const Instruction& instruction);

}  // namespace warpscope::ptx
