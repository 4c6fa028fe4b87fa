#include "analysis/values.hpp"

#include <fmt/ranges.h>
#include <magic_enum/magic_enum.hpp>

#include <algorithm>
#include <bit>
#include <cassert>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <ranges>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"

namespace warpscope {
namespace {

/// The top half of a float, rounded to nearest even.
struct BrainFloat {
  std::uint16_t bits = 0;

  BrainFloat() = default;
  explicit BrainFloat(double value) {
    const auto word = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    bits = std::isnan(value) ? 0x7fff : static_cast<std::uint16_t>((word + 0x7fff + (word >> 16 & 1)) >> 16);
  }
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

/// Calls `use` with a zero of the C++ type that stands for `type`.
template <typename Use>
auto with_type(ElementType type, const Use& use) {
  switch (type) {
    case ElementType::u8: return use(std::uint8_t{});
    case ElementType::i8: return use(std::int8_t{});
    case ElementType::u16: return use(std::uint16_t{});
    case ElementType::i16: return use(std::int16_t{});
    case ElementType::u32: return use(std::uint32_t{});
    case ElementType::i32: return use(std::int32_t{});
    case ElementType::u64: return use(std::uint64_t{});
    case ElementType::i64: return use(std::int64_t{});
    case ElementType::f16: return use(_Float16{});
    case ElementType::bf16: return use(BrainFloat{});
    case ElementType::f32: return use(float{});
    case ElementType::f64: break;
  }
  return use(double{});
}

template <typename T, typename... Base>
std::optional<T> parse_all(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_real(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if (text.ends_with('f') && !text.ends_with("inf")) text.remove_suffix(1);
  return parse_all<double>(text);
}

template <typename T>
std::optional<T> parse_whole(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_all<T>(text.substr(2), 16);
  if (const auto value = parse_all<T>(text, 10)) return value;
  const auto real = parse_real(text);
  constexpr double exact_limit = 0x1p53;
  if (!real || !(std::abs(*real) < exact_limit) || *real != std::trunc(*real)) return std::nullopt;
  const auto whole = static_cast<std::int64_t>(*real);
  return std::in_range<T>(whole) ? std::optional<T>(static_cast<T>(whole)) : std::nullopt;
}

/// One to three sizes with commas between, or nothing.
std::vector<std::uint32_t> parse_sizes(std::string_view text) {
  std::vector<std::uint32_t> sizes;
  for (const std::string_view part : split(text, ',')) {
    const auto size = parse_whole<std::uint32_t>(trim(part));
    if (!size || sizes.size() == 3) return {};
    sizes.push_back(*size);
  }
  return sizes;
}

template <typename T>
void fill_with(Bytes& bytes, Fill fill, std::uint64_t seed) {
  const std::size_t count = bytes.size() / sizeof(T);
  const auto each = [&](auto element) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto value = static_cast<T>(element(i));
      std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
    }
  };
  std::mt19937_64 generator(seed);
  if (fill == Fill::ones) each([](std::size_t) { return 1; });
  if (fill == Fill::iota) each([](std::size_t i) { return static_cast<std::int64_t>(i); });
  if (fill != Fill::random) return;
  if constexpr (std::is_integral_v<T>) {
    const std::uint64_t bound = std::min<std::uint64_t>(count - 1, std::numeric_limits<T>::max()) + 1;
    each([&](std::size_t) { return generator() % bound; });
  } else {
    constexpr unsigned bits = sizeof(T) == 2 ? 8 : 24;  // What the type holds exactly, so that none rounds up to 1.
    each([&](std::size_t) { return static_cast<double>(generator() >> (64 - bits)) / (1U << bits); });
  }
}

std::string along_axes_of(const Dim3& shape, const Dim3& at) {
  if (shape.z != 1) return fmt::format("({}, {}, {})", at.x, at.y, at.z);
  return shape.y != 1 ? fmt::format("({}, {})", at.x, at.y) : fmt::format("{}", at.x);
}

}  // namespace

std::uint64_t buffer_limit_bytes() {
  const std::uint64_t memory = machine_memory_bytes();
  return std::min(std::uint64_t{16} << 30, memory / 3);
}

ArrayValue parse_array(std::string_view text) {
  const std::size_t open = text.find('[');
  const std::size_t close = text.find(']', open);
  if (close == std::string_view::npos)
    throw InputError("'{}' is not an array; write TYPE[COUNT], as in f32[1024]:random, or @file.npy", text);

  const auto type = magic_enum::enum_cast<ElementType>(trim(text.substr(0, open)));
  if (!type)
    throw InputError("'{}' is not an element type; choose one of {}", text.substr(0, open),
                     fmt::join(magic_enum::enum_names<ElementType>(), " "));

  const std::string_view rest = trim(text.substr(close + 1));
  const auto fill = rest.empty()            ? Fill::zeros
                    : rest.starts_with(':') ? magic_enum::enum_cast<Fill>(trim(rest.substr(1)))
                                            : std::nullopt;
  if (!fill) throw InputError("'{}' is not a fill; choose :zeros, :ones, :iota or :random", rest);

  std::vector<std::uint32_t> sizes = parse_sizes(text.substr(open + 1, close - open - 1));
  if (sizes.empty() || std::ranges::count(sizes, 0U) != 0)
    throw InputError("the count in '{}' must be N, H,W or D,H,W, each from 1 to the limit of {}", text, ~0U);
  std::ranges::reverse(sizes);
  sizes.resize(3, 1);
  if (1.0 * sizes[0] * sizes[1] * sizes[2] * size_of(*type) > static_cast<double>(buffer_limit_bytes()))
    throw InputError("'{}' is too large; the limit for buffers here is {} MiB", text, buffer_limit_bytes() >> 20);
  return {*type, {sizes[0], sizes[1], sizes[2]}, *fill};
}

std::string to_string(const ArrayValue& value) {
  const auto [x, y, z] = value.shape;
  const std::string count = z > 1   ? fmt::format("{},{},{}", z, y, x)
                            : y > 1 ? fmt::format("{},{}", y, x)
                                    : std::to_string(x);
  return fmt::format("{}[{}]:{}", magic_enum::enum_name(value.type), count, magic_enum::enum_name(value.fill));
}

Bytes fill_array(const ArrayValue& value, std::uint64_t seed) {
  Bytes bytes(value.bytes());
  with_type(value.type, [&]<typename T>(T) { fill_with<T>(bytes, value.fill, seed); });
  return bytes;
}

Dim3 parse_dim3(std::string_view text) {
  std::vector<std::uint32_t> sizes = parse_sizes(text);
  if (sizes.empty())
    throw InputError("'{}' is not a size; write X, X,Y or X,Y,Z, each a whole number within the device's limit", text);
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

std::string to_string(const Dim3& size) {
  if (size.z != 1) return fmt::format("{},{},{}", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("{},{}", size.x, size.y) : std::to_string(size.x);
}

std::string coordinates(const Dim3& shape, std::uint64_t index) { return along_axes_of(shape, shape.at(index)); }

std::string chevrons(const Dim3& grid, const Dim3& block, std::uint32_t shared_bytes) {
  return fmt::format("<<<{}, {}{}>>>", along_axes_of(grid, grid), along_axes_of(block, block),
                     shared_bytes > 0 ? fmt::format(", {}", shared_bytes) : "");
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(trim(text)); }

void write_number(std::string_view text, ElementType type, std::span<std::byte> out) {
  assert(out.size() >= size_of(type));
  text = trim(text);
  with_type(type, [&]<typename T>(T value) {
    if constexpr (std::is_integral_v<T>) {
      const auto whole = parse_whole<T>(text == "true" ? "1" : text == "false" ? "0" : text);
      if (!whole)
        throw InputError("'{}' is not a whole number from {} to {}", text, +std::numeric_limits<T>::min(),
                         +std::numeric_limits<T>::max());
      value = *whole;
    } else {
      const auto real = parse_real(text);
      if (!real) throw InputError("'{}' is not a number", text);
      value = static_cast<T>(*real);
      if (std::isinf(static_cast<double>(value)) && !std::isinf(*real))
        throw InputError("{} is too large for {}", text, magic_enum::enum_name(type));
    }
    std::memcpy(out.data(), &value, sizeof value);
  });
}

bool is_real(ElementType type) { return type >= ElementType::f16; }

double element_as_double(ElementType type, std::span<const std::byte> bytes) {
  assert(bytes.size() >= size_of(type));
  return with_type(type, [&]<typename T>(T value) {
    std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    return static_cast<double>(value);
  });
}

}  // namespace warpscope
