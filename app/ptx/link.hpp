#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "ptx/kernel.hpp"

namespace warpscope::ptx {

/// As `lower`, for a kernel that shares memory with the file's others. Kernel::variables then holds all of the file's,
/// so a pointer to a variable or function means the same to each kernel.
Kernel lower_linked(const File& file, std::string_view symbol, const std::set<std::uint32_t>& user_files);

/// The Kernel::variables of every kernel so lowered.
std::vector<Variable> linked_variables(const File& file);

}  // namespace warpscope::ptx
