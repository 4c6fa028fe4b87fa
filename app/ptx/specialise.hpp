#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ptx/file.hpp"

namespace warpscope::ptx {

/// The function as it runs with these arguments, one for each parameter: integer arithmetic on known values is done
/// here, and the code that it rules out is left out. ptxas does the same only in part, and takes its time over the
/// rest.
Function specialise(const Function& function, std::span<const std::optional<std::uint64_t>> arguments);

}  // namespace warpscope::ptx
