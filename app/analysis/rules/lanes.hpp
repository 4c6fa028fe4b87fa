#pragma once

#include <cstdint>

/// The rules of counting and checking, written once for both engines: g++ compiles them into the CPU engine and nvcc
/// into the GPU's probes. Those that span a warp are templates over a `Warp`, which offers:
///
///   each(f)               f(lane) for all 32 lanes, as a value that `[lane]` reads
///   ballot(f)             the lanes where f(lane) holds
///   max(f), min(f)        of an unsigned f(lane) over all lanes
///   match(values)         for each lane, the lanes whose value is the same
///   shuffle(values, f)    for each lane, the value of lane f(lane)
///
/// A function of a lane may read only that lane of a value.
namespace warpscope::rules {

#ifdef __CUDACC__
#define WARPSCOPE_RULE __device__ __forceinline__
WARPSCOPE_RULE unsigned count_lanes(std::uint32_t mask) { return __popc(mask); }
WARPSCOPE_RULE unsigned first_lane(std::uint32_t mask) { return __ffs(static_cast<int>(mask)) - 1; }
#else
#define WARPSCOPE_RULE inline
WARPSCOPE_RULE unsigned count_lanes(std::uint32_t mask) { return __builtin_popcount(mask); }
WARPSCOPE_RULE unsigned first_lane(std::uint32_t mask) { return __builtin_ctz(mask); }
#endif

inline constexpr std::uint32_t all_lanes = 0xffffffff;

constexpr bool has_lane(std::uint32_t mask, unsigned lane) { return (mask >> lane & 1) != 0; }
constexpr std::uint32_t lanes_below(unsigned lane) { return (1U << lane) - 1; }

}  // namespace warpscope::rules
