#include "gpu/cuda_call.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace warpscope::gpu {

CudaError::CudaError(cudaError_t code, const std::source_location& where)
    : std::runtime_error(fmt::format("CUDA failed with {} ({}) at {}:{}", cudaGetErrorName(code),
                                     cudaGetErrorString(code),
                                     std::filesystem::path(where.file_name()).filename().string(), where.line())),
      code_(code) {
  cudaGetLastError();  // Clears it, so that it does not surface again from an unrelated launch.
}

}  // namespace warpscope::gpu
