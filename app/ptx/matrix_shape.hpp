#pragma once

#include "ptx/instruction.hpp"

namespace warpscope::ptx {

/// D[m][n] = A[m][k] * B[k][n] + C[m][n], from a word such as `m16n8k16`.
struct MatrixShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

/// Refuses an instruction that has no such word.
MatrixShape shape_of(const Instruction& instruction);

}  // namespace warpscope::ptx
