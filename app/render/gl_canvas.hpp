#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/engine.hpp"
#include "render/plane_set.hpp"

namespace warpscope::render {

/// Whether the current context draws on the GPU that CUDA uses on this thread.
bool opengl_is_on_cuda_device();

/// A Canvas of OpenGL buffers. OpenGL cannot draw a mapped buffer, so each run gets a set that nothing else holds:
/// during a drag the same few sets, registered once, go round. Use it on one thread, with a context current there.
class GlCanvas final : public Canvas {
 public:
  /// Without `allow_interop` the GPU engine's results are read back and uploaded, as where interop is impossible.
  explicit GlCanvas(bool allow_interop);

  std::optional<Planes<void*>> map(const Planes<std::size_t>& bytes) override;
  void unmap() noexcept override;
  void upload(const Planes<std::span<const std::byte>>& planes) override;

  /// What the last run left, once; null if it left nothing.
  std::shared_ptr<const PlaneSet> take();
  /// Why the GPU engine's results are copied. Empty while interop works.
  const std::string& copy_reason() const { return copy_reason_; }

 private:
  void choose_set(const PerPlane<std::size_t>& bytes);

  std::string copy_reason_;
  /// A software renderer's buffers are plain memory, which one copy fills.
  bool stages_;
  GlBuffer staging_;
  gpu::Stream stream_;
  std::vector<std::shared_ptr<PlaneSet>> sets_;
  std::shared_ptr<PlaneSet> filling_;
};

}  // namespace warpscope::render
