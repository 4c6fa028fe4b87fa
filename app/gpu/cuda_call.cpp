#include "gpu/cuda_call.hpp"
#include "gpu/diagnosis.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace warpscope::gpu {

namespace {

std::string describe(cudaError_t code, const std::source_location& where) {
  if (code == cudaErrorMemoryAllocation || code == cudaErrorDevicesUnavailable) return trouble_of(code).problem;
  return fmt::format("CUDA failed with {} ({}) at {}:{}", cudaGetErrorName(code), cudaGetErrorString(code),
                     std::filesystem::path(where.file_name()).filename().string(), where.line());
}

}  // namespace

CudaError::CudaError(cudaError_t code, const std::source_location& where)
    : std::runtime_error(describe(code, where)), code_(code) {
  cudaGetLastError();  // Clears it, so that it does not surface again from an unrelated launch.
}

}  // namespace warpscope::gpu
