#pragma once

#include <map>

#include "analysis/profile.hpp"
#include "analysis/program.hpp"

namespace warpscope {

/// The counts of each source line that ran. What the compiler gave no line is under line 0.
inline std::map<ptx::Location, Counts> counts_by_line(const Program& program, const Profile& profile) {
  std::map<ptx::Location, Counts> lines;
  for (std::size_t i = 0; i < profile.instructions.size(); ++i)
    if (profile.instructions[i] != Counts{}) lines[program.kernel.code[i].source] += profile.instructions[i];
  return lines;
}

}  // namespace warpscope
