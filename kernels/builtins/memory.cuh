#pragma once

#include <cstdint>

#include "ptx/address_space.hpp"

namespace warpscope::ptx {

/// What lies at an offset of a region. Saying that it is global keeps these accesses out of the search for races.
template <typename T>
__device__ __forceinline__ T& in_region(std::uint32_t region, std::uint64_t offset = 0) {
  std::uint64_t address = region_base(region) + offset;
  asm("" : "+l"(address));
  return *static_cast<T*>(__cvta_global_to_generic(address));
}

}  // namespace warpscope::ptx
