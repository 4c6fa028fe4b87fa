#pragma once

#include <cstdint>

#include "ptx/types.hpp"

namespace warpscope::ptx {

/// As cudaTextureAddressMode. Wrap and mirror need normalised coordinates; without them the hardware clamps.
enum class AddressMode : std::uint8_t { wrap, clamp, mirror, border };

/// What a `cudaTextureObject_t` or `cudaSurfaceObject_t` holds on both engines: a dense view of one of the launch's
/// buffers. Integer texels are read as normalised floats where the kernel asks for floats.
struct TextureHandle {
  static constexpr std::uint32_t max_width = 1 << 16;
  static constexpr std::uint32_t max_height = 1 << 15;
  static constexpr std::uint32_t max_depth = 1 << 12;

  std::uint32_t buffer = 0;
  /// u8, s8, u16, s16, u32, s32, f16 or f32.
  Type format = Type::f32;
  /// 1, 2 or 4.
  std::uint32_t channels = 1;
  /// In texels. A one-dimensional read sees all of them in one row, so a long one may be given in any shape.
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  std::uint32_t depth = 1;
  /// Along x.
  AddressMode address_mode = AddressMode::clamp;
  bool is_linear = false;
  bool is_normalized = false;
  /// Along y and z.
  AddressMode address_mode_down = address_mode;

  constexpr std::uint64_t bits() const {
    std::uint64_t packed = 0;
    const auto put = [&](auto value, unsigned count) { packed = packed << count | static_cast<std::uint64_t>(value); };
    std::uint32_t code = 0;
    while (code < 7 && format_of(code) != format) ++code;
    put(address_mode_down, 2), put(is_normalized, 1), put(is_linear, 1), put(address_mode, 2), put(depth - 1, 12);
    put(height - 1, 15), put(width - 1, 16), put(channels - 1, 2), put(code, 3), put(buffer + 1, 10);
    return packed;
  }

  /// A null handle names a buffer that does not exist.
  static constexpr TextureHandle from_bits(std::uint64_t packed) {
    const auto take = [&](unsigned count) {
      const auto value = static_cast<std::uint32_t>(packed & ((1U << count) - 1));
      packed >>= count;
      return value;
    };
    return {take(10) - 1,
            format_of(take(3)),
            take(2) + 1,
            take(16) + 1,
            take(15) + 1,
            take(12) + 1,
            static_cast<AddressMode>(take(2)),
            take(1) != 0,
            take(1) != 0,
            static_cast<AddressMode>(take(2))};
  }

  static constexpr Type format_of(std::uint32_t code) {
    constexpr auto in_byte = [](Type type, unsigned byte) { return static_cast<std::uint64_t>(type) << 8 * byte; };
    constexpr std::uint64_t formats = in_byte(Type::u8, 0) | in_byte(Type::s8, 1) | in_byte(Type::u16, 2) |
                                      in_byte(Type::s16, 3) | in_byte(Type::u32, 4) | in_byte(Type::s32, 5) |
                                      in_byte(Type::f16, 6) | in_byte(Type::f32, 7);
    return static_cast<Type>(formats >> 8 * code & 0xff);
  }
};

}  // namespace warpscope::ptx
