#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "analysis/profile.hpp"
#include "analysis/program.hpp"

namespace warpscope {

/// The counts of each source line that ran. What the compiler gave no line is under line 0.
std::map<ptx::Location, Counts> counts_by_line(const Program& program, const Profile& profile);

/// For the same lines, how often a warp ran each: the count of its most executed instruction.
std::map<ptx::Location, std::uint64_t> warps_by_line(const Program& program, const Profile& profile);

/// Empty where the line is in no known file.
std::string file_of(const Program& program, ptx::Location line);

/// A heading, then a row for each line.
std::string line_counts_csv(const Program& program, const Profile& profile);

}  // namespace warpscope
