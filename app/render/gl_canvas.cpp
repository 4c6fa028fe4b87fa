#include "render/gl_canvas.hpp"

#include <cuda_gl_interop.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "gpu/cuda_call.hpp"
#include "render/context.hpp"

namespace warpscope::render {

bool opengl_is_on_cuda_device() {
  int device = 0;
  unsigned count = 0;
  std::array<int, 16> drawing{};
  const bool is_known = cudaGetDevice(&device) == cudaSuccess &&
                        cudaGLGetDevices(&count, drawing.data(), drawing.size(), cudaGLDeviceListAll) == cudaSuccess;
  if (!is_known) cudaGetLastError();
  return is_known && std::ranges::count(drawing | std::views::take(count), device) > 0;
}

GlCanvas::GlCanvas(bool allow_interop)
    : copy_reason_(allow_interop ? "" : "interop is switched off"), stages_(!renders_in_software()) {}

void GlCanvas::choose_set(const PerPlane<std::size_t>& bytes) {
  filling_.reset();
  const auto is_free = [](const std::shared_ptr<PlaneSet>& set) { return set.use_count() == 1; };
  std::erase_if(sets_, [&](const auto& set) { return is_free(set) && (set->bytes() != bytes || set->is_mapped()); });
  const auto found =
      std::ranges::find_if(sets_, [&](const auto& set) { return is_free(set) && set->bytes() == bytes; });
  const auto& set = found != sets_.end() ? *found : sets_.emplace_back(std::make_shared<PlaneSet>(bytes));
  set->wait_for_readers();
  filling_ = set;
}

std::optional<Canvas::Planes<void*>> GlCanvas::map(const Planes<std::size_t>& bytes) {
  if (copy_reason_.empty() && !stream_ && !opengl_is_on_cuda_device())
    copy_reason_ = "OpenGL runs on " + renderer_name();
  if (!copy_reason_.empty()) return std::nullopt;
  try {
    if (!stream_) stream_ = gpu::make_stream();
    choose_set({bytes.values, bytes.writers, bytes.touches});
    const PerPlane<void*> pointers = filling_->map(stream_.get());
    return Planes<void*>{pointers[0], pointers[1], pointers[2]};
  } catch (const gpu::CudaError& error) {
    cudaGetLastError();
    // A smaller buffer may fit next time; anything else would fail again.
    if (error.code() != cudaErrorMemoryAllocation) {
      copy_reason_ = fmt::format("interop failed with {}", cudaGetErrorName(error.code()));
    }
    return std::nullopt;
  }
}

void GlCanvas::unmap() noexcept { filling_->unmap(stream_.get()); }

void GlCanvas::upload(const Planes<std::span<const std::byte>>& planes) {
  choose_set({planes.values.size(), planes.writers.size(), planes.touches.size()});
  const PerPlane<std::span<const std::byte>> contents{planes.values, planes.writers, planes.touches};
  stages_ ? filling_->upload(contents, staging_) : filling_->upload(contents);
}

std::shared_ptr<const PlaneSet> GlCanvas::take() { return std::exchange(filling_, nullptr); }

}  // namespace warpscope::render
