#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "analysis/launch.hpp"
#include "gpu/handles.hpp"
#include "render/gl_objects.hpp"

namespace warpscope::render {

/// As in Canvas::Planes.
enum class Plane : std::uint8_t { values, writers, touches };
template <typename T>
using PerPlane = std::array<T, 3>;

/// The three OpenGL buffers that one run fills. The worker writes a set only while nothing else holds it; from then
/// on any thread whose context shares them may read.
class PlaneSet {
 public:
  explicit PlaneSet(const PerPlane<std::size_t>& bytes);
  PlaneSet(const PlaneSet&) = delete;
  PlaneSet& operator=(const PlaneSet&) = delete;
  ~PlaneSet();

  const PerPlane<std::size_t>& bytes() const { return bytes_; }
  std::uint64_t elements() const { return bytes_[1] / sizeof(std::uint32_t); }
  /// How many elements shaders can reach: all of them, up to GL_MAX_TEXTURE_BUFFER_SIZE.
  std::uint64_t drawable_elements() const { return drawable_elements_; }

  // For the writer.
  void upload(const PerPlane<std::span<const std::byte>>& contents);
  /// The same by way of `staging`, which several threads fill: for a driver whose buffers are not in our memory.
  void upload(const PerPlane<std::span<const std::byte>>& contents, const GlBuffer& staging);
  /// Registers the buffers with CUDA the first time. Throws gpu::CudaError.
  PerPlane<void*> map(cudaStream_t stream);
  void unmap(cudaStream_t stream) noexcept;
  /// It stays so where `unmap` failed, and OpenGL may then never use it again.
  bool is_mapped() const { return is_mapped_; }
  /// Waits until what readers have drawn from it is done.
  void wait_for_readers();

  /// Throws InputError if OpenGL has failed. Drivers may run out of memory only when a buffer is first used.
  void check() const;

  // For readers.
  /// Binds the planes to texture units 0 to 2.
  void bind() const;
  /// To be called after drawing from it.
  void fence() const;
  /// Throws InputError.
  void read(Plane plane, std::uint64_t first_element, std::span<std::byte> out) const;

 private:
  using Registration = gpu::Owner<cudaGraphicsResource_t, cudaGraphicsUnregisterResource>;
  PerPlane<cudaGraphicsResource_t> resources() const;

  PerPlane<std::size_t> bytes_;
  std::uint64_t drawable_elements_ = 0;
  PerPlane<GlBuffer> buffers_;
  PerPlane<GlTexture> textures_;
  PerPlane<Registration> registrations_;
  bool is_mapped_ = false;
  mutable std::atomic<GLsync> last_read_ = nullptr;
};

}  // namespace warpscope::render
