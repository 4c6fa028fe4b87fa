#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "analysis/launch.hpp"
#include "analysis/program.hpp"

namespace warpscope::testing {

/// One or a few PTX statements that set D from A, B, C and E. OUT is the address of 8 bytes of their own.
struct InstructionCase {
  std::string text;
  /// The types of D, A, B...; `none` is a small count, as for a shift.
  std::vector<ptx::Type> types;
  /// For what the ISA lets approximate: the error allowed, relative and absolute, and the largest input it holds for.
  double relative_error = 0;
  double absolute_error = 0;
  double largest_input = 0;
};

const std::vector<InstructionCase>& instruction_cases();

/// A kernel in which each thread runs every case on inputs of its own: all pairs of some edge values, then more edge
/// values, then random ones. Buffer 1 gets a uint64 for each case and thread.
struct InstructionKernel {
  static constexpr unsigned threads = 384;

  InstructionKernel();
  static std::uint64_t input(ptx::Type type, unsigned operand, unsigned thread);

  std::shared_ptr<const Program> program;
  Launch launch;
};

}  // namespace warpscope::testing
