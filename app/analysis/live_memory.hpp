#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ptx/address_space.hpp"

namespace warpscope {

/// An allocation or variable of a whole program, which kernels use in place.
struct LiveArray {
  /// As kernels see it: the base of a region (ptx/address_space.hpp), or anywhere outside all regions.
  std::uint64_t address = 0;
  std::span<std::byte> bytes;

  bool has_region() const {
    const std::uint64_t region = ptx::region_of(address);
    return region < ptx::region_count && address == ptx::region_base(region);
  }
};

/// A stray access this near to an array that has no region of its own is still taken for one to that array.
inline constexpr std::uint64_t live_array_margin = 2048;

/// The array that an address was derived from, among some sorted by address; null if there is none.
inline const LiveArray* live_array_for(std::span<const LiveArray> arrays, std::uint64_t address) {
  const auto next = std::ranges::upper_bound(arrays, address, {}, &LiveArray::address);
  const auto is_near = [&](const LiveArray& array) {
    return array.has_region()
               ? ptx::region_of(address) == ptx::region_of(array.address)
               : address - array.address + live_array_margin < array.bytes.size() + 2 * live_array_margin;
  };
  if (next != arrays.begin() && is_near(next[-1])) return &next[-1];
  return next != arrays.end() && is_near(*next) ? &*next : nullptr;
}

}  // namespace warpscope
