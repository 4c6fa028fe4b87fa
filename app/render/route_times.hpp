#pragma once

#include <cstdint>
#include <optional>

namespace warpscope::render {

/// What it takes for a frame that the GPU fills to become an OpenGL texture: medians, on the host's clock.
struct RouteTimes {
  /// Fill, copy to pinned host memory, upload.
  double copy_ms = 0;
  /// Once for a buffer; then map, fill and unmap. Nothing where OpenGL runs on another device than CUDA.
  std::optional<double> register_ms;
  std::optional<double> interop_ms;
};

inline constexpr std::uint64_t max_timed_frame_bytes = std::uint64_t{256} << 20;

/// Really does both, with this thread's context and CUDA device. Throws InputError or gpu::CudaError.
RouteTimes time_routes(std::uint64_t frame_bytes);

}  // namespace warpscope::render
