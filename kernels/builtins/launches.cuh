#pragma once

#include "memory.cuh"
#include "ptx/device_runtime.hpp"

/// Launches from the device. They only join a queue; analysis/launch_tree.hpp runs them once this grid has ended.
namespace warpscope::ptx {

__device__ __forceinline__ LaunchQueue& queue() { return in_region<LaunchQueue>(launch_queue_region); }

__device__ __forceinline__ QueuedLaunch& record_before(std::uint64_t parameters) {
  return in_region<QueuedLaunch>(launch_queue_region,
                                 parameters - region_base(launch_queue_region) - sizeof(QueuedLaunch));
}

/// Returns where the parameters go, or zero if the queue is full.
extern "C" __device__ __noinline__ std::uint64_t begin_launch(std::uint32_t record_bytes, std::uint32_t file,
                                                              std::uint32_t line, std::uint64_t kernel,
                                                              std::uint32_t grid_x, std::uint32_t grid_y,
                                                              std::uint32_t grid_z, std::uint32_t block_x,
                                                              std::uint32_t block_y, std::uint32_t block_z,
                                                              std::uint32_t shared_bytes) {
  queue().record_bytes = record_bytes;
  const std::uint64_t end = sizeof(LaunchQueue) + (atomicAdd(&queue().count, 1) + 1) * record_bytes;
  if (end > LaunchQueue::region_bytes) return 0;
  const std::uint64_t parameters = region_base(launch_queue_region) + end - record_bytes + sizeof(QueuedLaunch);
  record_before(parameters) = {kernel,
                               0,
                               (std::uint64_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x,
                               (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
                               {file, line},
                               {grid_x, grid_y, grid_z},
                               {block_x, block_y, block_z},
                               shared_bytes,
                               0};
  return parameters;
}

/// The limits on a launch's shape are the same on every GPU.
extern "C" __device__ __noinline__ DeviceError end_launch(std::uint64_t parameters, std::uint64_t stream) {
  if (parameters == 0) return DeviceError::too_many_launches;
  QueuedLaunch& launch = record_before(parameters);
  launch.stream = stream;
  launch.is_launched = 1;
  const auto is_within = [](const std::uint32_t* size, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
    return size[0] - 1 < x && size[1] - 1 < y && size[2] - 1 < z;
  };
  return is_within(launch.grid, 0x7fffffff, 65535, 65535) && is_within(launch.block, 1024, 1024, 64) &&
                 launch.block[0] * launch.block[1] * launch.block[2] <= 1024
             ? DeviceError::none
             : DeviceError::invalid_configuration;
}

/// Makes a launch that has begun into one of `copy_rows`.
extern "C" __device__ __noinline__ void describe_copy(std::uint64_t parameters, std::uint64_t to,
                                                      std::uint64_t to_pitch, std::uint64_t from,
                                                      std::uint64_t from_pitch, std::uint64_t width,
                                                      std::uint64_t height) {
  if (parameters == 0) return;
  QueuedLaunch& launch = record_before(parameters);
  launch.grid[0] = static_cast<std::uint32_t>(min(width * height / 1024 + 1, std::uint64_t{1} << 30));
  *reinterpret_cast<RowCopy*>(&launch + 1) = {
      to, to_pitch, from, from_pitch, width, height, launch.kernel == memset_kernel};
}

extern "C" __global__ void copy_rows(RowCopy copy) {
  const std::uint64_t threads = std::uint64_t{gridDim.x} * blockDim.x;
#pragma unroll 1
  for (std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < copy.width * copy.height;
       i += threads) {
    const auto at = [&](std::uint64_t start, std::uint64_t pitch) {
      return static_cast<std::uint8_t*>(__cvta_global_to_generic(start + i / copy.width * pitch + i % copy.width));
    };
    *at(copy.to, copy.to_pitch) =
        copy.is_memset != 0 ? static_cast<std::uint8_t>(copy.from) : *at(copy.from, copy.from_pitch);
  }
}

/// For a stream or an event.
extern "C" __device__ __noinline__ std::uint64_t new_handle() {
  return first_created_stream + atomicAdd(&queue().handles, 1);
}

extern "C" __device__ __noinline__ void note_wait() { queue().has_waits = 1; }

extern "C" __device__ __noinline__ std::uint64_t error_words(DeviceError error, std::uint32_t wants_name) {
  constexpr unsigned last = sizeof(LaunchQueue::words) / sizeof(LaunchQueue::Words) - 1;
  unsigned i = 0;
#pragma unroll 1
  while (i < last && queue().words[i].error != error) ++i;
  return __cvta_generic_to_global(wants_name != 0 ? queue().words[i].name : queue().words[i].description);
}

}  // namespace warpscope::ptx
