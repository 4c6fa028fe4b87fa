#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "analysis/launch.hpp"

namespace warpscope {

/// The array in a NumPy file, in C order and little-endian whatever the file's. Dimensions past the third are folded
/// into the depth, and a complex number becomes two reals. Throws InputError.
Buffer parse_npy(std::string_view file);

/// NumPy has no bf16, so such a buffer is written as f32.
std::string format_npy(ElementType type, const Dim3& shape, std::span<const std::byte> contents);

}  // namespace warpscope
