#pragma once

#include <cstdint>

/// What engines keep of one call of `printf`: its arguments, then copies of the strings that they point to.
namespace warpscope::ptx {

/// For at most 32 arguments.
inline constexpr std::uint32_t print_argument_bytes = 256;
inline constexpr std::uint32_t print_pack_bytes = 512;
/// A copied string's argument is this plus its offset in the pack. One that did not fit keeps its address.
inline constexpr std::uint64_t packed_string = std::uint64_t{1} << 63;

}  // namespace warpscope::ptx
