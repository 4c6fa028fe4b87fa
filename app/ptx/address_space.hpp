#pragma once

#include <cstdint>

/// The addresses that a kernel sees, on both engines. Each array sits alone in the middle of a large region, so the
/// high bits of any address name the array that it was derived from, even far out of bounds, and a stray access can
/// never land in a neighbour. Alignment, banks and sectors depend only on the low bits, which are the hardware's.
namespace warpscope::ptx {

inline constexpr unsigned region_bits = 36;

// Region 0 holds null pointers. The shared and local regions are the generic windows onto 32-bit addresses.
inline constexpr std::uint32_t shared_region = 1;
inline constexpr std::uint32_t local_region = 2;
inline constexpr std::uint32_t parameter_region = 3;
/// The counter on which a cooperative launch's blocks meet.
inline constexpr std::uint32_t grid_sync_region = 4;
/// What device `malloc` hands out, and the launches that a grid has asked for (ptx/device_runtime.hpp).
inline constexpr std::uint32_t heap_region = 5;
inline constexpr std::uint32_t launch_queue_region = 6;
/// `__device__` and `__constant__` variables, in the order of Kernel::variables.
inline constexpr std::uint32_t first_variable_region = 8;
/// The launch's buffers, in order.
inline constexpr std::uint32_t first_buffer_region = 512;
inline constexpr std::uint32_t region_count = 1024;
inline constexpr std::uint32_t max_buffers = region_count - first_buffer_region;

constexpr std::uint64_t region_base(std::uint32_t region) {
  return (std::uint64_t{region} << region_bits) + (std::uint64_t{1} << (region_bits - 1));
}
constexpr std::uint64_t region_of(std::uint64_t address) { return address >> region_bits; }
constexpr std::uint64_t buffer_address(std::uint32_t buffer) { return region_base(first_buffer_region + buffer); }

/// What `cvta` adds to a shared or local address.
constexpr std::uint64_t window_of(std::uint32_t region) { return std::uint64_t{region} << region_bits; }

/// The address of a thread's first local byte.
inline constexpr std::uint32_t local_base = 1U << 24;

// A shared address is 32 bits: the array's number plus one, then its true offset in the block's shared memory,
// biased so that small negative indices stay with the array.
inline constexpr unsigned shared_array_bits = 24;
inline constexpr std::uint32_t shared_array_limit = 255;

constexpr std::uint32_t shared_base(std::uint32_t array) {
  return ((array + 1) << shared_array_bits) + (1U << (shared_array_bits - 1));
}
/// At least shared_array_limit for an address that belongs to no array.
constexpr std::uint32_t shared_array_of(std::uint32_t address) { return (address >> shared_array_bits) - 1; }
constexpr std::uint32_t shared_offset_of(std::uint32_t address) {
  return address - shared_base(shared_array_of(address));
}

}  // namespace warpscope::ptx
