#include "gpu/devices.hpp"

#include "gpu/cuda_call.hpp"
#include "gpu/diagnosis.hpp"

namespace warpscope::gpu {
namespace {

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

DriverAnswer ask_driver() {
  DriverAnswer answer;
  try {
    int count = 0;
    check(cudaGetDeviceCount(&count));
    for (int ordinal = 0; ordinal < count; ++ordinal) answer.gpus.push_back(describe(ordinal));
  } catch (const CudaError& error) {
    answer.code = error.code();
  }
  cudaDriverGetVersion(&answer.version);
  return answer;
}

}  // namespace

const Survey& survey() {
  static const Survey result = diagnose(ask_driver(), chosen_ordinal());
  return result;
}

}  // namespace warpscope::gpu
