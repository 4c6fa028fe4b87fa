#pragma once

#include <cstdint>

#include "ptx/address_space.hpp"
#include "ptx/texture_handle.hpp"

/// Texture and surface access, as the CUDA Programming Guide's appendix "Texture Fetching" defines it.
namespace warpscope::ptx {

/// Where texel `i` of `count` really is, or -1 for the border.
__device__ __forceinline__ int addressed(const TextureHandle& texture, int i, int count) {
  if (texture.address_mode == AddressMode::border) return i >= 0 && i < count ? i : -1;
  if (texture.address_mode == AddressMode::clamp || !texture.is_normalized) return min(max(i, 0), count - 1);
  const int period = texture.address_mode == AddressMode::wrap ? count : 2 * count;
  const int phase = (i % period + period) % period;
  return phase < count ? phase : period - 1 - phase;
}

__device__ __forceinline__ std::uint32_t channel_at(const TextureHandle& texture, std::uint64_t element,
                                                    bool gives_floats) {
  const unsigned bytes = size_of(texture.format);
  const std::uint64_t address = buffer_address(texture.buffer) + element * bytes;
  std::uint32_t bits = 0;
  if (bytes == 1)
    asm volatile("ld.global.u8 %0, [%1];" : "=r"(bits) : "l"(address));
  else if (bytes == 2)
    asm volatile("ld.global.u16 %0, [%1];" : "=r"(bits) : "l"(address));
  else
    asm volatile("ld.global.u32 %0, [%1];" : "=r"(bits) : "l"(address));
  if (texture.format == Type::f16)
    asm("{ .reg .b16 low, high; mov.b32 {low, high}, %0; cvt.f32.f16 %0, low; }" : "+r"(bits));
  if (bytes != 1 && bytes != 2 || texture.format == Type::f16) return bits;

  const int largest = (1 << (8 * bytes - is_signed(texture.format))) - 1;
  const int value =
      static_cast<int>(bits) > largest ? static_cast<int>(bits) - 2 * (largest + 1) : static_cast<int>(bits);
  return gives_floats ? __float_as_uint(fmaxf(-1, static_cast<float>(value) / static_cast<float>(largest))) : value;
}

/// The two texels that a coordinate lies between, and the share of the second, which has eight bits in the hardware.
struct Between {
  int first = 0;
  int second = 0;
  float share = 0;
};

__device__ __forceinline__ Between locate(const TextureHandle& texture, float coordinate, int count, bool filters) {
  const float scaled = texture.is_normalized ? coordinate * static_cast<float>(count) : coordinate;
  const float place = filters ? floorf((scaled - 0.5F) * 256 + 0.5F) / 256 : floorf(scaled);
  const int i = static_cast<int>(fminf(fmaxf(floorf(place), -0x1p30F), 0x1p30F));
  return {addressed(texture, i, count), addressed(texture, i + 1, count), filters ? place - floorf(place) : 0};
}

/// One channel. The first `axes` coordinates are floats, or integers if `is_fetch`; `layer` counts whole images.
/// `layering` is 0 for no layers, 1 for layers and 2 for the faces of cubes.
extern "C" __device__ __noinline__ std::uint32_t sample_texture(std::uint64_t handle, std::uint32_t channel,
                                                                std::uint32_t gives_floats, std::uint32_t is_fetch,
                                                                std::uint32_t axes, std::uint32_t layering,
                                                                std::uint32_t layer, std::uint32_t x, std::uint32_t y,
                                                                std::uint32_t z) {
  TextureHandle texture = TextureHandle::from_bits(handle);
  if (channel >= texture.channels) return 0;
  const bool is_layered = layering != 0;
  texture.is_normalized |= layering == 2;
  const bool filters = texture.is_linear && gives_floats != 0 && is_fetch == 0;
  if (is_fetch != 0 && axes == 1) texture.address_mode = AddressMode::border;
  const auto axis = [&](std::uint32_t number, std::uint32_t bits, int count) {
    if (number >= axes) return Between{};
    if (number > 0) texture.address_mode = texture.address_mode_down;
    return is_fetch != 0 ? Between{addressed(texture, static_cast<int>(bits), count)}
                         : locate(texture, __uint_as_float(bits), count, filters);
  };
  const std::uint32_t rows = texture.height * texture.depth;
  const int width = static_cast<int>(axes == 1 && !is_layered ? texture.width * rows : texture.width);
  const Between across = axis(0, x, width);
  Between down = axis(1, y, static_cast<int>(texture.height));
  Between deep = axis(2, z, static_cast<int>(texture.depth));
  if (is_layered && axes == 1) down.first = static_cast<int>(min(layer, rows - 1));
  if (is_layered && axes == 2) deep.first = static_cast<int>(min(layer, texture.depth - 1));

  float sum = 0;
#pragma unroll 1
  for (unsigned corner = 0; corner < (filters ? 1U << axes : 1U); ++corner) {
    const auto index = [&](Between between, unsigned bit) {
      return (corner & bit) != 0 ? between.second : between.first;
    };
    const auto share = [&](Between between, unsigned bit) {
      return (corner & bit) != 0 ? between.share : 1 - between.share;
    };
    const float weight = share(across, 1) * share(down, 2) * share(deep, 4);
    if ((index(across, 1) | index(down, 2) | index(deep, 4)) < 0 || weight == 0) continue;
    const std::uint64_t texel =
        (std::uint64_t{texture.height} * index(deep, 4) + index(down, 2)) * texture.width + index(across, 1);
    const std::uint32_t bits = channel_at(texture, texel * texture.channels + channel, gives_floats != 0);
    if (!filters) return bits;
    sum += weight * __uint_as_float(bits);
  }
  return __float_as_uint(sum);
}

/// A direction's face of a cube map, in the programming guide's order, and its place on that face from 0 to 1.
/// `part` 0 gives the face's layer in cube number `cube`, and 1 and 2 the coordinates.
extern "C" __device__ __noinline__ std::uint32_t cube_place(std::uint64_t handle, std::uint32_t part,
                                                            std::uint32_t cube, float x, float y, float z) {
  const unsigned axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : fabsf(y) >= fabsf(x) ? 1 : 0;
  const float major = axis == 0 ? x : axis == 1 ? y : z;
  const bool is_negative = major < 0;
  if (part == 0) return 6 * min(cube, max(TextureHandle::from_bits(handle).depth / 6, 1U) - 1) + 2 * axis + is_negative;
  const float across = axis == 0 ? (is_negative ? z : -z) : axis == 2 && is_negative ? -x : x;
  const float down = axis != 1 ? -y : is_negative ? -z : z;
  return __float_as_uint(((part == 1 ? across : down) / fabsf(major) + 1) / 2);
}

/// The address of `bytes` bytes at byte `x` of a row. Outside the surface, `mode` decides: 0 (trap) gives an address
/// past the buffer, 1 (clamp) the nearest inside, and 2 (zero) gives zero.
extern "C" __device__ __noinline__ std::uint64_t surface_address(std::uint64_t handle, std::uint32_t bytes,
                                                                 std::uint32_t mode, std::uint32_t axes, int x, int y,
                                                                 int z) {
  const TextureHandle surface = TextureHandle::from_bits(handle);
  const long long row_bytes = surface.width * surface.channels * size_of(surface.format);
  const long long all_bytes = row_bytes * surface.height * surface.depth;
  const long long column = min(max(static_cast<long long>(x), 0LL), (axes == 1 ? all_bytes : row_bytes) - bytes);
  const int row = min(max(y, 0), static_cast<int>(surface.height) - 1);
  const int slice = min(max(z, 0), static_cast<int>(surface.depth) - 1);
  if (mode != 1 && (column != x || row != y || slice != z))
    return mode == 2 ? 0 : buffer_address(surface.buffer) + all_bytes;
  return buffer_address(surface.buffer) + (slice * surface.height + row) * row_bytes + column;
}

}  // namespace warpscope::ptx
