#pragma once

#include <cuda_runtime_api.h>

#include <source_location>
#include <stdexcept>

namespace warpscope::gpu {

class CudaError : public std::runtime_error {
 public:
  CudaError(cudaError_t code, const std::source_location& where);
  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

inline void check(cudaError_t code, const std::source_location& where = std::source_location::current()) {
  if (code != cudaSuccess) throw CudaError(code, where);
}

}  // namespace warpscope::gpu
