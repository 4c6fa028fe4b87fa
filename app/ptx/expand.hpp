#pragma once

#include "ptx/builder.hpp"

namespace warpscope::ptx {

/// Appends an instruction whose operands are already lowered, rewriting those that the engines need not know:
/// address conversions, jump tables, `cp.async`, `wmma`, and special registers outside a `mov`.
void expand(Builder& out, Instruction instruction);

/// Whether a predicate may stay on it. Calls, exits, expansions and whatever waits for other lanes are jumped over.
bool can_be_guarded(const Instruction& instruction);

/// `wmma.load`, `wmma.store` and `wmma.mma`, as plain accesses and `mma.sync`.
void expand_wmma(Builder& out, const Instruction& instruction);

}  // namespace warpscope::ptx
