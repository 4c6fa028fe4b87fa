#include "watch/capture_texture.hpp"

#include "channel/texels.hpp"

namespace warpscope::watch {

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
  const std::optional<channel::Texel> texel = channel::texel_of(format);
  if (!texel) return std::nullopt;
  const bool is_linear_memory = resource.resType == cudaResourceTypeLinear;
  if (is_linear_memory) extent.width = linear.sizeInBytes / texel->bytes();

  const Dim3 shape = is_linear_memory ? channel::shape_of_row(extent.width) : channel::shape_of_array(extent);
  const std::size_t row_bytes = extent.width * texel->bytes(), rows = std::max<std::size_t>(extent.height, 1);
  const std::shared_ptr<Bytes> texels = reserve(shape.count() * texel->bytes());
  if (is_linear_memory) {
    require(cudaMemcpy(texels->data(), linear.devPtr, row_bytes, cudaMemcpyDefault));
  } else if (resource.resType == cudaResourceTypePitch2D) {
    require(cudaMemcpy2D(texels->data(), row_bytes, pitched.devPtr, pitched.pitchInBytes, row_bytes, rows,
                         cudaMemcpyDefault));
  } else {
    const cudaMemcpy3DParms copy{.srcArray = array,
                                 .dstPtr = {texels->data(), row_bytes, extent.width, rows},
                                 .extent = {extent.width, rows, std::max<std::size_t>(extent.depth, 1)},
                                 .kind = cudaMemcpyDeviceToHost};
    require(cudaMemcpy3D(&copy));
  }
  return Capture::Texture{{.handle = handle,
                           .is_surface = is_surface,
                           .element = static_cast<std::uint32_t>(texel->element),
                           .channels = texel->channels,
                           .size = shape,
                           .address_mode = sampling.addressMode[0],
                           .address_mode_down = sampling.addressMode[rows > 1 ? 1 : 0],
                           .is_linear = sampling.filterMode == cudaFilterModeLinear,
                           .is_normalized = sampling.normalizedCoords != 0},
                          texels};
}

}  // namespace warpscope::watch
