#include "analysis/texel_type.hpp"
#include "base/error.hpp"
#include "channel/texels.hpp"
#include "runtime/call.hpp"

using namespace warpscope;
using namespace warpscope::runtime;
using ptx::TextureHandle;

namespace {

constexpr std::size_t texture_alignment = 512;
constexpr std::size_t pitch_alignment = 32;

/// A texture's texels, dense.
struct Texels {
  cudaChannelFormatDesc format{};
  Dim3 size;
  Mapping storage;
  std::optional<Copy> refresh;
};

Texels copied_from(Call& call, void* first, const cudaChannelFormatDesc& format, std::size_t width, std::size_t height,
                   std::size_t pitch) {
  const std::size_t texel = texel_bytes(format);
  require(address_of(first) % texture_alignment == 0 && width != 0 && height != 0);
  Texels made{format, height == 1 ? channel::shape_of_row(width) : channel::shape_of_array({width, height})};
  made.storage = map_storage(made.size.count() * texel);
  made.refresh = copy_for(
      call, rows_copy(made.storage.get(), width * texel, first, pitch, width * texel, height, cudaMemcpyDeviceToHost));
  return made;
}

Texels texels_of(Call& call, const cudaResourceDesc& resource) {
  if (const auto& [first, format, bytes] = resource.res.linear; resource.resType == cudaResourceTypeLinear)
    return copied_from(call, first, format, bytes / texel_bytes(format), 1, bytes);
  if (const auto& [first, format, width, height, pitch] = resource.res.pitch2D;
      resource.resType == cudaResourceTypePitch2D) {
    require(pitch % pitch_alignment == 0);
    return copied_from(call, first, format, width, height, pitch);
  }
  require(resource.resType == cudaResourceTypeArray);
  const Array& array = *call.runtime.arrays[resource.res.array.array];
  return {array.format, channel::shape_of_array(array.extent), array.texels};
}

std::uint64_t create(Call& call, const cudaResourceDesc& resource, const cudaTextureDesc& settings) {
  const auto [format, size, storage, refresh] = texels_of(call, resource);
  const bool is_scaled = settings.readMode == cudaReadModeNormalizedFloat,
             is_linear = settings.filterMode == cudaFilterModeLinear;
  require(!is_scaled || (format.f != cudaChannelFormatKindFloat && format.x != 32), cudaErrorInvalidNormSetting);
  require(!is_linear || is_scaled || format.f == cudaChannelFormatKindFloat, cudaErrorInvalidFilterSetting);
  if (size.x > TextureHandle::max_width || size.y > TextureHandle::max_height || size.z > TextureHandle::max_depth)
    throw InputError("a texture has a limit of {} by {} by {} texels", TextureHandle::max_width,
                     TextureHandle::max_height, TextureHandle::max_depth);
  const auto mode = [&](int axis) {
    const auto given = static_cast<ptx::AddressMode>(settings.addressMode[axis] % 4);
    return settings.normalizedCoords != 0 || given == ptx::AddressMode::border ? given : ptx::AddressMode::clamp;
  };
  if (size.z > 1 && mode(1) != mode(2) &&
      (call.runtime.arrays[resource.res.array.array]->flags & (cudaArrayLayered | cudaArrayCubemap)) == 0)
    throw InputError("a 3D texture must have the same address mode along y and z");

  const channel::Texel texel = *channel::texel_of(format);
  const AllocationPtr texels =
      call.runtime.memory.add_texels(storage, texel.bytes() * size.count(), call.thread.device);
  const std::uint64_t handle =
      TextureHandle{.buffer = static_cast<std::uint32_t>(ptx::region_of(texels->address) - ptx::first_buffer_region),
                    .format = *texel_type(texel.element),
                    .channels = texel.channels,
                    .width = size.x,
                    .height = size.y,
                    .depth = size.z,
                    .address_mode = mode(0),
                    .is_linear = is_linear,
                    .is_normalized = settings.normalizedCoords != 0,
                    .address_mode_down = mode(1)}
          .bits();
  call.runtime.textures[handle] = {resource, settings, texels, refresh};
  return handle;
}

const Texture& texture_of(const Call& call, std::uint64_t handle) {
  const auto found = call.runtime.textures.find(handle);
  require(found != call.runtime.textures.end());
  return found->second;
}

void destroy(Call& call, std::uint64_t handle) {
  if (handle == 0) return;
  const AllocationPtr texels = texture_of(call, handle).texels;
  // Queued kernels may still read it.
  call.runtime.executor.wait_for_kernels(call.lock);
  call.runtime.memory.release(texels);
  call.runtime.textures.erase(handle);
}

}  // namespace

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* settings, const cudaResourceViewDesc* view) {
  return api([&](Call& call) {
    if (view != nullptr) throw InputError("cudaCreateTextureObject takes no resource view here");
    at(texture), *texture = create(call, at(resource), at(settings));
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return api([&](Call& call) {
    require(at(resource).resType == cudaResourceTypeArray);
    at(surface), *surface = create(call, *resource, {});
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return api([&](Call& call) { destroy(call, texture); });
}
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return api([&](Call& call) { destroy(call, surface); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return api([&](Call& call) { at(resource) = texture_of(call, texture).resource; });
}
cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
  return cudaGetTextureObjectResourceDesc(resource, surface);
}
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* settings, cudaTextureObject_t texture) {
  return api([&](Call& call) { at(settings) = texture_of(call, texture).settings; });
}
