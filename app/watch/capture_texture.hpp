#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "analysis/capture.hpp"
#include "base/error.hpp"

namespace warpscope::watch {

/// Gives room for that many captured bytes, or throws.
using Reserve = std::function<std::shared_ptr<Bytes>(std::uint64_t)>;

inline void require(cudaError_t status) {
  if (status != cudaSuccess) throw InputError("{}", cudaGetErrorString(status));
}

/// Nothing for a kind that the engines do not have, such as a mipmap. Throws InputError.
std::optional<Capture::Texture> capture_texture(std::uint64_t handle, bool is_surface, const Reserve& reserve);

}  // namespace warpscope::watch
