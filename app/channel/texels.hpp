#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <optional>

#include "analysis/launch.hpp"
#include "ptx/texture_handle.hpp"

/// How the engines hold what the CUDA runtime calls a texture, for the CPU runtime and for captures alike.
namespace warpscope::channel {

struct Texel {
  ElementType element = ElementType::u8;
  std::uint32_t channels = 1;

  std::size_t bytes() const { return std::size_t{channels} * size_of(element); }
};

/// Nothing for a format that is invalid, or that the engines lack.
inline std::optional<Texel> texel_of(const cudaChannelFormatDesc& format) {
  using enum ElementType;
  const auto& [x, y, z, w, kind] = format;
  const bool is_even = (y == 0 && z == 0 && w == 0) || (y == x && z == w && (z == 0 || z == x));
  if (!is_even || (x != 8 && x != 16 && x != 32)) return std::nullopt;
  const auto channels = static_cast<std::uint32_t>((x + y + z + w) / x);
  switch (kind) {
    case cudaChannelFormatKindUnsigned: return Texel{x == 8 ? u8 : x == 16 ? u16 : u32, channels};
    case cudaChannelFormatKindSigned: return Texel{x == 8 ? i8 : x == 16 ? i16 : i32, channels};
    case cudaChannelFormatKindFloat: return x == 8 ? std::nullopt : std::optional(Texel{x == 16 ? f16 : f32, channels});
    default: return std::nullopt;
  }
}

/// For an extent that has zeros for missing dimensions. The layers of a one-dimensional array are its rows.
inline Dim3 shape_of_array(const cudaExtent& extent) {
  const auto side = [](std::size_t size) { return static_cast<std::uint32_t>(std::clamp<std::size_t>(size, 1, ~0U)); };
  return extent.height != 0 ? Dim3{side(extent.width), side(extent.height), side(extent.depth)}
                            : Dim3{side(extent.width), side(extent.depth)};
}

/// A long row of linear memory is folded. What pads its end reads as zero, like anything beyond it.
inline Dim3 shape_of_row(std::size_t texels) {
  constexpr std::size_t widest = ptx::TextureHandle::max_width;
  return shape_of_array({std::min(texels, widest), (texels + widest - 1) / widest});
}

}  // namespace warpscope::channel
