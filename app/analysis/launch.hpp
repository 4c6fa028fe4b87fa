#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace warpscope {

using Bytes = std::vector<std::byte>;

inline constexpr std::uint32_t warp_size = 32;

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  constexpr std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  /// The coordinates of item number `index`; x varies fastest.
  constexpr Dim3 at(std::uint64_t index) const {
    return {static_cast<std::uint32_t>(index % x), static_cast<std::uint32_t>(index / x % y),
            static_cast<std::uint32_t>(index / x / y)};
  }
  friend bool operator==(const Dim3&, const Dim3&) = default;
};

enum class ElementType : std::uint8_t { u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64 };

constexpr unsigned size_of(ElementType type) {
  using enum ElementType;
  if (type == u8 || type == i8) return 1;
  if (type == u16 || type == i16 || type == f16 || type == bf16) return 2;
  return type == u64 || type == i64 || type == f64 ? 8 : 4;
}

struct Buffer {
  std::string name;
  ElementType type = ElementType::f32;
  /// Width, height and depth, in elements.
  Dim3 shape;
  /// What every run starts from. Engines keep their copy for as long as this pointer stays the same.
  std::shared_ptr<const Bytes> contents;
  /// Its size was our guess, not the user's word: a finding past its end says so.
  bool size_is_guessed = false;
};

/// The start of a `__device__` or `__constant__` variable, set before the launch.
struct VariableValue {
  std::string symbol;
  Bytes contents;
};

/// Everything that one launch needs, as bytes. It has passed check_launch.
struct Launch {
  Dim3 grid;
  Dim3 block;
  std::uint32_t dynamic_shared_bytes = 0;
  /// Laid out as Kernel::parameters says. A pointer to buffer i is ptx::buffer_address(i).
  Bytes parameters;
  std::vector<Buffer> buffers;
  std::vector<VariableValue> variables;
  /// What device `malloc` may hand out: cudaLimitMallocHeapSize.
  std::uint64_t heap_bytes = 8 << 20;

  std::uint32_t warps_per_block() const { return static_cast<std::uint32_t>((block.count() + 31) / warp_size); }
};

}  // namespace warpscope
