#include "render/plane_set.hpp"

#include <cuda_gl_interop.h>

#include <algorithm>
#include <cassert>
#include <cstring>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "gpu/cuda_call.hpp"
#include "render/gl_checks.hpp"

namespace warpscope::render {
namespace {

/// Below this, threads cost more than they save; above it, a further copy of the picture is too much memory.
constexpr GLsizeiptr least_staged_bytes = 4 << 20;
constexpr GLsizeiptr most_staged_bytes = 256 << 20;

GLenum texel_format(std::size_t element_bytes) {
  if (element_bytes == 1) return GL_R8UI;
  if (element_bytes == 2) return GL_R16UI;
  return element_bytes == 8 ? GL_RG32UI : GL_R32UI;
}

}  // namespace

PlaneSet::PlaneSet(const PerPlane<std::size_t>& bytes) : bytes_(bytes) {
  GLint limit = 0;
  glGetIntegerv(GL_MAX_TEXTURE_BUFFER_SIZE, &limit);
  drawable_elements_ = std::min<std::uint64_t>(elements(), limit);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    glBindBuffer(GL_TEXTURE_BUFFER, buffers_[i].get());
    // CUDA cannot register an empty buffer.
    glBufferData(GL_TEXTURE_BUFFER, static_cast<GLsizeiptr>(std::max<std::size_t>(bytes[i], 8)), nullptr,
                 GL_DYNAMIC_DRAW);
    glBindTexture(GL_TEXTURE_BUFFER, textures_[i].get());
    glTexBuffer(GL_TEXTURE_BUFFER, texel_format(bytes[i] / std::max<std::uint64_t>(elements(), 1)), buffers_[i].get());
    check();
  }
}

void PlaneSet::check() const {
  if (is_mapped_) throw InputError("CUDA could not hand the picture back to OpenGL");
  check_opengl(fmt::format("show a buffer of {} elements", elements()));
}

PlaneSet::~PlaneSet() { glDeleteSync(last_read_); }

void PlaneSet::upload(const PerPlane<std::span<const std::byte>>& contents) {
  for (std::size_t i = 0; i < contents.size(); ++i) {
    glBindBuffer(GL_TEXTURE_BUFFER, buffers_[i].get());
    glBufferSubData(GL_TEXTURE_BUFFER, 0, static_cast<GLsizeiptr>(contents[i].size()), contents[i].data());
  }
  check();
}

void PlaneSet::upload(const PerPlane<std::span<const std::byte>>& contents, const GlBuffer& staging) {
  const auto total = static_cast<GLsizeiptr>(contents[0].size() + contents[1].size() + contents[2].size());
  if (total < least_staged_bytes || total > most_staged_bytes) return upload(contents);
  glBindBuffer(GL_COPY_READ_BUFFER, staging.get());
  GLint capacity = 0;
  glGetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &capacity);
  if (capacity != total) glBufferData(GL_COPY_READ_BUFFER, total, nullptr, GL_STREAM_DRAW);
  auto* to = static_cast<std::byte*>(
      glMapBufferRange(GL_COPY_READ_BUFFER, 0, total, GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT));
  if (to == nullptr) {
    glGetError();
    return upload(contents);
  }
  {
    std::vector<std::jthread> copiers;
    for (const std::span<const std::byte> plane : contents) {
      for (const auto half : {plane.first(plane.size() / 2), plane.subspan(plane.size() / 2)}) {
        copiers.emplace_back([=] { std::memcpy(to, half.data(), half.size()); });
        to += half.size();
      }
    }
  }
  if (glUnmapBuffer(GL_COPY_READ_BUFFER) == GL_FALSE) return upload(contents);
  GLintptr offset = 0;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    glBindBuffer(GL_COPY_WRITE_BUFFER, buffers_[i].get());
    glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, offset, 0, std::ssize(contents[i]));
    offset += std::ssize(contents[i]);
  }
  check();
}

PerPlane<cudaGraphicsResource_t> PlaneSet::resources() const {
  return {registrations_[0].get(), registrations_[1].get(), registrations_[2].get()};
}

PerPlane<void*> PlaneSet::map(cudaStream_t stream) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (registrations_[i]) continue;
    cudaGraphicsResource_t resource = nullptr;
    // Not WriteDiscard, which promises that CUDA never reads them.
    gpu::check(cudaGraphicsGLRegisterBuffer(&resource, buffers_[i].get(), cudaGraphicsRegisterFlagsNone));
    registrations_[i].reset(resource);
  }
  PerPlane<cudaGraphicsResource_t> mapped = resources();
  gpu::check(cudaGraphicsMapResources(static_cast<int>(mapped.size()), mapped.data(), stream));
  is_mapped_ = true;
  PerPlane<void*> pointers{};
  try {
    std::size_t size = 0;
    for (std::size_t i = 0; i < mapped.size(); ++i) {
      gpu::check(cudaGraphicsResourceGetMappedPointer(&pointers[i], &size, mapped[i]));
    }
    gpu::check(cudaStreamSynchronize(stream));  // The engine works in a stream of its own.
  } catch (const gpu::CudaError&) {
    unmap(stream);
    throw;
  }
  return pointers;
}

void PlaneSet::unmap(cudaStream_t stream) noexcept {
  PerPlane<cudaGraphicsResource_t> mapped = resources();
  is_mapped_ = cudaGraphicsUnmapResources(static_cast<int>(mapped.size()), mapped.data(), stream) != cudaSuccess;
}

void PlaneSet::wait_for_readers() {
  if (last_read_ == nullptr) return;
  wait_for(last_read_);
  glDeleteSync(last_read_.exchange(nullptr));
}

void PlaneSet::bind() const {
  for (int unit = static_cast<int>(textures_.size()) - 1; unit >= 0; --unit) {
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(GL_TEXTURE_BUFFER, textures_[unit].get());
  }
}

void PlaneSet::fence() const {
  glDeleteSync(last_read_.exchange(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0)));
  glFlush();  // Another context cannot wait for a fence that has not been sent.
}

void PlaneSet::read(Plane plane, std::uint64_t first_element, std::span<std::byte> out) const {
  const auto index = static_cast<std::size_t>(plane);
  const std::uint64_t offset = first_element * (bytes_[index] / elements());
  assert(offset + out.size() <= bytes_[index]);
  // Reading a buffer directly can make the driver move all of it to host memory.
  const GlBuffer staging;
  const auto size = static_cast<GLsizeiptr>(out.size());
  glBindBuffer(GL_COPY_WRITE_BUFFER, staging.get());
  glBufferData(GL_COPY_WRITE_BUFFER, size, nullptr, GL_STREAM_READ);
  glBindBuffer(GL_COPY_READ_BUFFER, buffers_[index].get());
  glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(offset), 0, size);
  glGetBufferSubData(GL_COPY_WRITE_BUFFER, 0, size, out.data());
  glBindBuffer(GL_COPY_READ_BUFFER, 0);
  check();
}

}  // namespace warpscope::render
