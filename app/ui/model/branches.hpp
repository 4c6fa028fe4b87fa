#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ui/model/result.hpp"

namespace warpscope::ui {

/// Whether instruction number `index` is a conditional branch back to the top of a loop.
bool is_loop_branch(const ptx::Kernel& kernel, std::uint32_t index);

/// What became of the conditions on one source line.
struct BranchLine {
  enum class Form : std::uint8_t {
    jump,
    predicated,  ///< Both arms run for all lanes, each under a predicate.
    removed,     ///< No branch at all: a select, or guarded instructions.
    unknown,     ///< The machine code has not been read yet.
  };

  ptx::Location line;
  Form form = Form::removed;
  Counts counts;
  /// For a loop: the fewest and most times that a lane of the given warp reached its end, of the lanes that did.
  std::optional<std::pair<std::uint32_t, std::uint32_t>> trips;
};

/// The lines that ran and hold a condition, in order.
std::vector<BranchLine> branch_lines(const Result& result, std::uint32_t warp);

}  // namespace warpscope::ui
