#pragma once

#include <vector>

#include "channel/journal.hpp"
#include "compile/executable.hpp"
#include "record/user_program.hpp"

namespace warpscope::record {

/// The findings in a run's journals, at their source lines, errors first. A program that failed is not blamed for
/// leaks.
std::vector<ProgramFinding> findings_in(const std::vector<std::vector<channel::Entry>>& journals,
                                        const Executable& executable,
                                        const std::map<std::uint32_t, std::size_t>& files_by_number, bool ended_well);

/// Whether a statement on this line of comment-free code calls a CUDA function and drops its result.
bool drops_result(std::string_view code, std::uint32_t line, std::string_view call);

}  // namespace warpscope::record
