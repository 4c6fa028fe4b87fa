#pragma once

#include "analysis/rules/lanes.hpp"

namespace warpscope::gpu {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

__device__ __forceinline__ unsigned own_lane() { return threadIdx.x % 32; }

/// The running lane's part of a value that every lane has.
template <typename T>
struct Own {
  T value;
  __device__ __forceinline__ const T& operator[](unsigned /*lane*/) const { return value; }
};

template <typename T>
__device__ __forceinline__ Own<T> own(T value) {
  return {value};
}

__device__ __forceinline__ u32 lanes_with(bool flag) { return __ballot_sync(rules::all_lanes, flag); }

/// The `Warp` of rules/lanes.hpp. All 32 lanes run every probe, also those that take no part in the instruction.
struct DeviceWarp {
  template <typename F>
  __device__ __forceinline__ static auto each(F f) {
    return own(f(own_lane()));
  }

  template <typename F>
  __device__ __forceinline__ static u32 ballot(F f) {
    return lanes_with(f(own_lane()));
  }

  template <typename F>
  __device__ __forceinline__ static u32 max(F f) {
    u32 value = f(own_lane());
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(rules::all_lanes, value);
#else
    for (int flip = 1; flip < 32; flip *= 2) value = ::max(value, __shfl_xor_sync(rules::all_lanes, value, flip));
    return value;
#endif
  }

  template <typename F>
  __device__ __forceinline__ static u32 min(F f) {
    return ~max([&](unsigned lane) { return ~f(lane); });
  }

  template <typename T>
  __device__ __forceinline__ static Own<u32> match(Own<T> values) {
    return own<u32>(__match_any_sync(rules::all_lanes, values.value));
  }

  template <typename T, typename F>
  __device__ __forceinline__ static Own<T> shuffle(Own<T> values, F source) {
    return own<T>(__shfl_sync(rules::all_lanes, values.value, static_cast<int>(source(own_lane()))));
  }
};

}  // namespace warpscope::gpu
