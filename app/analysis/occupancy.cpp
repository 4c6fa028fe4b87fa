#include "analysis/occupancy.hpp"

#include <cuda_occupancy.h>

#include <algorithm>

#include "base/error.hpp"

namespace warpscope {

Occupancy occupancy(const DeviceLimits& device, const BlockNeeds& needs) {
  if (needs.threads == 0 || needs.threads > device.max_threads_per_block) return {};
  cudaOccDeviceProp properties;
  properties.computeMajor = static_cast<int>(device.architecture / 10);
  properties.computeMinor = static_cast<int>(device.architecture % 10);
  properties.maxThreadsPerBlock = static_cast<int>(device.max_threads_per_block);
  properties.maxThreadsPerMultiprocessor = static_cast<int>(device.max_threads_per_sm);
  properties.regsPerBlock = static_cast<int>(device.max_registers_per_block);
  properties.regsPerMultiprocessor = static_cast<int>(device.registers_per_sm);
  properties.warpSize = warp_size;
  properties.sharedMemPerBlock = default_shared_limit_bytes;
  properties.sharedMemPerMultiprocessor = device.shared_bytes_per_sm;
  properties.numSms = static_cast<int>(device.sm_count);
  properties.sharedMemPerBlockOptin = device.max_shared_bytes_per_block;
  properties.reservedSharedMemPerBlock = device.reserved_shared_bytes_per_block;

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = properties.maxThreadsPerBlock;
  kernel.numRegs = static_cast<int>(needs.registers);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = device.max_shared_bytes_per_block;
  kernel.numBlockBarriers = 1;

  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &kernel, &state, static_cast<int>(needs.threads),
                                              needs.shared_bytes) != CUDA_OCC_SUCCESS) {
    if (needs.shared_bytes > device.max_shared_bytes_per_block) return {.limiter = Limiter::shared_memory};
    throw InputError("CUDA's occupancy calculator does not know the {}", device.name);
  }

  const auto u32 = [](int value) { return static_cast<std::uint32_t>(value); };
  Occupancy answer{.blocks_per_sm = u32(result.activeBlocksPerMultiprocessor),
                   .by_warps = u32(result.blockLimitWarps),
                   .by_blocks = u32(result.blockLimitBlocks),
                   .by_registers = u32(result.blockLimitRegs),
                   .by_shared_memory = u32(result.blockLimitSharedMem)};
  const std::uint32_t warps = (needs.threads + warp_size - 1) / warp_size;
  answer.percent = 100.0 * answer.blocks_per_sm * warps * warp_size / device.max_threads_per_sm;
  // In a tie, blame what the user cannot change: relieving the other would gain nothing.
  answer.limiter = answer.by_warps == answer.blocks_per_sm       ? Limiter::warps
                   : answer.by_blocks == answer.blocks_per_sm    ? Limiter::blocks
                   : answer.by_registers == answer.blocks_per_sm ? Limiter::registers
                                                                 : Limiter::shared_memory;
  return answer;
}

}  // namespace warpscope
