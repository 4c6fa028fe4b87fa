#include "watch/capture_texture.hpp"

#include <algorithm>

#include "ptx/texture_handle.hpp"

namespace warpscope::watch {
namespace {

std::optional<ElementType> element_of(const cudaChannelFormatDesc& format) {
  using enum ElementType;
  switch (format.f) {
    case cudaChannelFormatKindUnsigned: return format.x == 8 ? u8 : format.x == 16 ? u16 : u32;
    case cudaChannelFormatKindSigned: return format.x == 8 ? i8 : format.x == 16 ? i16 : i32;
    case cudaChannelFormatKindFloat: return format.x == 16 ? f16 : f32;
    default: return std::nullopt;
  }
}

std::uint32_t at_least_one(std::size_t size) { return std::max<std::size_t>(size, 1); }

}  // namespace

std::optional<Capture::Texture> capture_texture(std::uint64_t handle, bool is_surface, const Reserve& reserve) {
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
  require(is_surface ? cudaGetSurfaceObjectResourceDesc(&resource, handle)
                     : cudaGetTextureObjectResourceDesc(&resource, handle));
  if (!is_surface) require(cudaGetTextureObjectTextureDesc(&sampling, handle));

  cudaChannelFormatDesc format{};
  cudaExtent extent{};
  const auto& array = resource.res.array.array;
  const auto& linear = resource.res.linear;
  const auto& pitched = resource.res.pitch2D;
  switch (resource.resType) {
    case cudaResourceTypeArray: require(cudaArrayGetInfo(&format, &extent, nullptr, array)); break;
    case cudaResourceTypeLinear: format = linear.desc; break;
    case cudaResourceTypePitch2D: format = pitched.desc, extent = {pitched.width, pitched.height}; break;
    default: return std::nullopt;
  }
  const std::optional<ElementType> element = element_of(format);
  if (!element) return std::nullopt;
  const std::uint32_t channels = (format.x + format.y + format.z + format.w) / format.x;
  const std::size_t texel_bytes = channels * size_of(*element);
  const bool is_linear_memory = resource.resType == cudaResourceTypeLinear;
  if (is_linear_memory) extent.width = linear.sizeInBytes / texel_bytes;

  const Dim3 size{at_least_one(extent.width), at_least_one(extent.height), at_least_one(extent.depth)};
  const std::size_t row_bytes = size.x * texel_bytes;
  // To the engines, a one-dimensional array's layers are rows, and a long row is folded and padded with zeros.
  constexpr std::uint32_t widest = ptx::TextureHandle::max_width;
  const Dim3 shape = extent.height != 0                    ? size
                     : is_linear_memory && size.x > widest ? Dim3{widest, (size.x - 1) / widest + 1}
                                                           : Dim3{size.x, size.z};
  const std::shared_ptr<Bytes> texels = reserve(shape.count() * texel_bytes);
  if (is_linear_memory) {
    require(cudaMemcpy(texels->data(), linear.devPtr, row_bytes, cudaMemcpyDefault));
  } else if (resource.resType == cudaResourceTypePitch2D) {
    require(cudaMemcpy2D(texels->data(), row_bytes, pitched.devPtr, pitched.pitchInBytes, row_bytes, size.y,
                         cudaMemcpyDefault));
  } else {
    const cudaMemcpy3DParms copy{.srcArray = array,
                                 .dstPtr = {texels->data(), row_bytes, size.x, size.y},
                                 .extent = {size.x, size.y, size.z},
                                 .kind = cudaMemcpyDeviceToHost};
    require(cudaMemcpy3D(&copy));
  }
  return Capture::Texture{{.handle = handle,
                           .is_surface = is_surface,
                           .element = static_cast<std::uint32_t>(*element),
                           .channels = channels,
                           .size = shape,
                           .address_mode = sampling.addressMode[0],
                           .address_mode_down = sampling.addressMode[size.y > 1 ? 1 : 0],
                           .is_linear = sampling.filterMode == cudaFilterModeLinear,
                           .is_normalized = sampling.normalizedCoords != 0},
                          texels};
}

}  // namespace warpscope::watch
