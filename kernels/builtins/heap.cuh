#pragma once

#include "memory.cuh"
#include "ptx/device_runtime.hpp"

namespace warpscope::ptx {

__device__ __forceinline__ std::uint32_t* slot_of(const Heap::Ring& ring, std::uint32_t ticket) {
  return &in_region<std::uint32_t>(heap_region, ring.offset + 4ULL * (ticket & ring.slot_mask));
}

/// The offset of a freed block, or zero.
__device__ __forceinline__ std::uint64_t reuse(Heap::Ring& ring) {
  if (atomicAdd(&ring.available, 0) <= 0) return 0;
  if (atomicSub(&ring.available, 1) <= 0) {
    atomicAdd(&ring.available, 1);
    return 0;
  }
  std::uint32_t* const slot = slot_of(ring, atomicAdd(&ring.head, 1));
  std::uint32_t block = 0;
  while ((block = atomicExch(slot, 0)) == 0) continue;  // Its thread has its ticket, and is about to write.
  return 16ULL * block;
}

__device__ __forceinline__ std::uint64_t cut(Heap& heap, std::uint32_t size) {
  const std::uint64_t bytes = sizeof(Heap::Header) + (16ULL << size);
  if (atomicAdd(&heap.top, 0) + bytes > heap.end) return 0;
  const std::uint64_t block = atomicAdd(&heap.top, bytes);
  return block + bytes <= heap.end ? block : 0;
}

extern "C" __device__ __noinline__ std::uint64_t heap_allocate(std::uint64_t wanted) {
  Heap& heap = in_region<Heap>(heap_region);
  if (wanted > heap.limit) return 0;
  const std::uint64_t bytes = max((wanted + 15) & ~std::uint64_t{15}, std::uint64_t{16});
  const std::uint32_t smallest = 60 - __clzll(static_cast<long long>(bytes - 1));
  if (atomicAdd(&heap.used, bytes) + bytes <= heap.limit) {
#pragma unroll 1
    for (std::uint32_t size = smallest; size < Heap::sizes; ++size) {
      std::uint64_t block = reuse(heap.rings[size]);
      if (block == 0 && size == smallest) block = cut(heap, size);
      if (block == 0) continue;
      __threadfence();
      in_region<Heap::Header>(heap_region, block) = {Heap::Header::in_use, size, bytes};
      return region_base(heap_region) + block + sizeof(Heap::Header);
    }
  }
  atomicAdd(&heap.used, -bytes);
  return 0;
}

/// Returns 1 where `address` is not that of a block in use.
extern "C" __device__ __noinline__ std::uint32_t heap_free(std::uint64_t address) {
  if (address == 0) return 0;
  Heap& heap = in_region<Heap>(heap_region);
  const std::uint64_t block = address - region_base(heap_region) - sizeof(Heap::Header);
  if (block < heap.arena || block >= heap.end || block % 16 != 0) return 1;
  Heap::Header& header = in_region<Heap::Header>(heap_region, block);
  if (atomicCAS(&header.state, Heap::Header::in_use, 0) != Heap::Header::in_use) return 1;
  __threadfence();
  const std::uint32_t size = header.size;
  const std::uint64_t bytes = header.bytes;
  if (size >= Heap::sizes) return 1;
  __threadfence();
  Heap::Ring& ring = heap.rings[size];
  std::uint32_t* const slot = slot_of(ring, atomicAdd(&ring.tail, 1));
  while (atomicCAS(slot, 0, static_cast<std::uint32_t>(block / 16)) != 0) continue;
  atomicAdd(&ring.available, 1);
  atomicAdd(&heap.used, -bytes);
  return 0;
}

}  // namespace warpscope::ptx
