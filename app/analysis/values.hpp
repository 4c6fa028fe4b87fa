#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analysis/launch.hpp"

namespace warpscope {

/// The most that one launch's buffers may hold together: 16 GiB, or a third of this machine's memory if that is less.
std::uint64_t buffer_limit_bytes();

enum class Fill : std::uint8_t { zeros, ones, iota, random };

/// `TYPE[COUNT][:FILL]`
struct ArrayValue {
  ElementType type = ElementType::f32;
  Dim3 shape;
  Fill fill = Fill::zeros;

  std::uint64_t bytes() const { return shape.count() * size_of(type); }
  friend bool operator==(const ArrayValue&, const ArrayValue&) = default;
};

/// Throws InputError, also for a size past buffer_limit_bytes.
ArrayValue parse_array(std::string_view text);
std::string to_string(const ArrayValue& value);
/// `random` gives reals in [0, 1) and integers that are valid indices into the array; the same ones for the same seed.
Bytes fill_array(const ArrayValue& value, std::uint64_t seed);

/// `X[,Y[,Z]]`. Throws InputError.
Dim3 parse_dim3(std::string_view text);
/// Without trailing ones: "32,8".
std::string to_string(const Dim3& size);
/// Item number `index` of a shape: "(3, 5)", or "3" where the shape has one dimension.
std::string coordinates(const Dim3& shape, std::uint64_t index);
/// "<<<(4, 4), 256>>>"
std::string chevrons(const Dim3& grid, const Dim3& block, std::uint32_t shared_bytes);

/// A whole number in decimal or hexadecimal, or a real number that is whole ("1e6").
std::optional<std::int64_t> parse_integer(std::string_view text);
/// Writes a number as one element. Throws InputError where it is no number or the type cannot hold it.
void write_number(std::string_view text, ElementType type, std::span<std::byte> out);

bool is_real(ElementType type);
/// The element at the start of `bytes`, for display.
double element_as_double(ElementType type, std::span<const std::byte> bytes);

}  // namespace warpscope
