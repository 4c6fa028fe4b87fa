#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "ptx/kernel.hpp"

namespace warpscope::ptx {

/// As `lower`, for a kernel that shares memory with the file's others. Kernel::variables then holds all of the file's,
/// so a pointer to a variable or function means the same to each kernel. `lower` does this by itself for a file whose
/// kernels launch each other.
Kernel lower_linked(const File& file, std::string_view symbol, const std::set<std::uint32_t>& user_files);

/// The Kernel::variables of every kernel so lowered.
std::vector<Variable> linked_variables(const File& file);

/// Null where `address`, as a kernel sees it, is not that of one of the file's kernels.
const Function* kernel_at(const File& file, std::uint64_t address);

}  // namespace warpscope::ptx
