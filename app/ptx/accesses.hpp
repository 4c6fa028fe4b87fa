#pragma once

#include <optional>

#include "ptx/instruction.hpp"

namespace warpscope::ptx {

/// What a lowered instruction does to memory. A load from a fixed place in the kernel's parameters does nothing: the
/// machine code reads those as operands. Refuses forms of memory instruction that the engines cannot guard.
std::optional<Access> access_of(const Instruction& instruction);

/// 1, 2 or 4: the `.v` of a load or store, or the `.x` of `ldmatrix`.
unsigned vector_length(const Instruction& instruction);

}  // namespace warpscope::ptx
