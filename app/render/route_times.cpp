#include "render/route_times.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/error.hpp"
#include "gpu/cuda_call.hpp"
#include "render/gl_canvas.hpp"
#include "render/gl_checks.hpp"

#include <cuda_gl_interop.h>

namespace warpscope::render {
namespace {

using gpu::check;

double ms_of(auto action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  glFinish();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  check_opengl("make a texture of that frame");
  return time.count();
}

double median_ms_of(auto action) {
  std::array<double, 5> times{};
  for (double& time : times) time = ms_of(action);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

RouteTimes time_routes(std::uint64_t frame_bytes) {
  if (frame_bytes > max_timed_frame_bytes)
    throw InputError("interop is timed for frames of up to {} MiB", max_timed_frame_bytes >> 20);
  constexpr int row_pixels = 4096;
  constexpr std::uint64_t row_bytes = row_pixels * sizeof(std::uint32_t);
  const Size size{row_pixels, static_cast<int>(frame_bytes / row_bytes + 1)};
  const std::size_t bytes = size.height * row_bytes;
  const RenderTarget frame(size);
  const auto make_texture_from = [&](GLuint buffer, const void* pixels) {
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    glBindTexture(GL_TEXTURE_2D, frame.texture());
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
  };
  const gpu::Stream stream = gpu::make_stream();

  RouteTimes times;
  const gpu::DeviceMemory device = gpu::allocate_device(bytes);
  const gpu::PinnedMemory host = gpu::allocate_pinned(bytes);
  times.copy_ms = median_ms_of([&] {
    check(cudaMemsetAsync(device.get(), 1, bytes, stream.get()));
    check(cudaMemcpyAsync(host.get(), device.get(), bytes, cudaMemcpyDeviceToHost, stream.get()));
    check(cudaStreamSynchronize(stream.get()));
    make_texture_from(0, host.get());
  });
  if (!opengl_is_on_cuda_device()) return times;

  const GlBuffer buffer;
  glBindBuffer(GL_COPY_WRITE_BUFFER, buffer.get());
  glBufferData(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(bytes), nullptr, GL_DYNAMIC_DRAW);
  cudaGraphicsResource_t resource = nullptr;
  times.register_ms = ms_of(
      [&] { check(cudaGraphicsGLRegisterBuffer(&resource, buffer.get(), cudaGraphicsRegisterFlagsWriteDiscard)); });
  const gpu::Owner<cudaGraphicsResource_t, cudaGraphicsUnregisterResource> registration(resource);
  times.interop_ms = median_ms_of([&] {
    void* pixels = nullptr;
    std::size_t mapped_bytes = 0;
    check(cudaGraphicsMapResources(1, &resource, stream.get()));
    check(cudaGraphicsResourceGetMappedPointer(&pixels, &mapped_bytes, resource));
    check(cudaMemsetAsync(pixels, 1, bytes, stream.get()));
    check(cudaGraphicsUnmapResources(1, &resource, stream.get()));
    make_texture_from(buffer.get(), nullptr);
  });
  return times;
}

}  // namespace warpscope::render
