#pragma once

#include <vector>

#include "analysis/program.hpp"
#include "ptx/file.hpp"

namespace warpscope {

/// False where ptxas has nothing to merge, hoist, unroll or remove, so that counts need no listing. `kernel` is from
/// `file`.
bool counts_need_listing(const ptx::File& file, const ptx::Kernel& kernel);

/// What became of each instruction. The listing gives each machine instruction's PTX line; a merged access carries
/// the line of one of its parts, and the others are found from their addresses.
std::vector<Fate> map_fates(const ptx::File& file, const ptx::Kernel& kernel,
                            const std::vector<MachineInstruction>& listing);

}  // namespace warpscope
