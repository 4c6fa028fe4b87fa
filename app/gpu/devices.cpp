#include "gpu/devices.hpp"

#include <fmt/format.h>

#include "gpu/cuda_call.hpp"

namespace warpscope::gpu {
namespace {

/// CUDA 13 has no code generator for anything older than Turing.
constexpr std::uint32_t oldest_architecture = 75;

Gpu describe(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal));
  int watchdog = 0;
  check(cudaDeviceGetAttribute(&watchdog, cudaDevAttrKernelExecTimeout, ordinal));
  const auto u32 = [](auto value) { return static_cast<std::uint32_t>(value); };
  const auto dim3_of = [&](const int* size) { return Dim3{u32(size[0]), u32(size[1]), u32(size[2])}; };
  return {.ordinal = ordinal,
          .limits = {.name = properties.name,
                     .architecture = u32(properties.major * 10 + properties.minor),
                     .sm_count = u32(properties.multiProcessorCount),
                     .max_threads_per_block = u32(properties.maxThreadsPerBlock),
                     .max_block = dim3_of(properties.maxThreadsDim),
                     .max_grid = dim3_of(properties.maxGridSize),
                     .max_shared_bytes_per_block = u32(properties.sharedMemPerBlockOptin),
                     .max_registers_per_block = u32(properties.regsPerBlock),
                     .max_threads_per_sm = u32(properties.maxThreadsPerMultiProcessor),
                     .max_blocks_per_sm = u32(properties.maxBlocksPerMultiProcessor),
                     .registers_per_sm = u32(properties.regsPerMultiprocessor),
                     .shared_bytes_per_sm = u32(properties.sharedMemPerMultiprocessor),
                     .reserved_shared_bytes_per_block = u32(properties.reservedSharedMemPerBlock)},
          .memory_bytes = properties.totalGlobalMem,
          .has_watchdog = watchdog != 0};
}

Survey diagnose(cudaError_t code) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0)
    return {.problem = "no NVIDIA driver",
            .next_step = "With an NVIDIA card, install driver 580 or newer. Without one, nothing needs doing."};
  switch (code) {
    case cudaErrorInsufficientDriver:
      return {.problem = fmt::format("the driver supports only CUDA {}.{}", driver / 1000, driver % 1000 / 10),
              .next_step = "Install NVIDIA driver 580 or newer."};
    case cudaErrorSystemDriverMismatch:
      return {.problem = "the driver's library and kernel module differ",
              .next_step = "Restart the machine to finish the driver update."};
    case cudaErrorNoDevice:
      return {.problem = "the driver sees no GPU",
              .next_step = "Check nvidia-smi, CUDA_VISIBLE_DEVICES and, in a container, its GPU options."};
    default: return {.problem = cudaGetErrorString(code), .next_step = "Check that nvidia-smi lists the GPU."};
  }
}

Survey ask_driver() {
  Survey result;
  try {
    int count = 0;
    check(cudaGetDeviceCount(&count));
    for (int ordinal = 0; ordinal < count; ++ordinal) result.gpus.push_back(describe(ordinal));
  } catch (const CudaError& error) {
    return diagnose(error.code());
  }
  if (result.gpus.empty()) return diagnose(cudaErrorNoDevice);
  const std::string first = result.gpus.front().limits.name;
  std::erase_if(result.gpus, [](const Gpu& gpu) { return gpu.limits.architecture < oldest_architecture; });
  if (result.gpus.empty()) {
    result.problem = fmt::format("CUDA 13 no longer supports the {}", first);
    result.next_step = "The GPU engine needs compute capability 7.5 or newer; the CPU engine gives the same counts.";
  }
  return result;
}

}  // namespace

const Survey& survey() {
  static const Survey result = ask_driver();
  return result;
}

}  // namespace warpscope::gpu
