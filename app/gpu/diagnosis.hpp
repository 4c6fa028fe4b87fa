#pragma once

#include <cuda_runtime_api.h>

#include <optional>
#include <string>
#include <vector>

#include "gpu/devices.hpp"

namespace warpscope::gpu {

/// What the driver said when it was asked for its GPUs.
struct DriverAnswer {
  cudaError_t code = cudaSuccess;
  /// 13010 for CUDA 13.1; 0 where there is no driver.
  int version = 0;
  std::vector<Gpu> gpus;
};

/// The GPUs that we can run on, the `chosen` one first, or else why there is none.
Survey diagnose(DriverAnswer answer, std::optional<int> chosen = std::nullopt);

/// Puts this GPU first in `survey`, here and in our child processes. Call it before `survey` and before any thread
/// starts.
void choose(int ordinal);
std::optional<int> chosen_ordinal();

struct Trouble {
  std::string problem;
  std::string next_step;
};

Trouble trouble_of(cudaError_t code);

/// Starts CUDA on the GPU. Says why not, if it cannot or less than `needed_bytes` is then free.
std::optional<Trouble> trouble_using(const Gpu& gpu, std::uint64_t needed_bytes);

}  // namespace warpscope::gpu
