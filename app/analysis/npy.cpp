#include "analysis/npy.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "analysis/values.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace warpscope {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Dtype {
  std::string_view code;
  ElementType type;
  unsigned parts = 1;
};

using enum ElementType;
constexpr std::array<Dtype, 14> dtypes{{{"u1", u8},
                                        {"i1", i8},
                                        {"u2", u16},
                                        {"i2", i16},
                                        {"u4", u32},
                                        {"i4", i32},
                                        {"u8", u64},
                                        {"i8", i64},
                                        {"f2", f16},
                                        {"f4", f32},
                                        {"f8", f64},
                                        {"b1", u8},
                                        {"c8", f32, 2},
                                        {"c16", f64, 2}}};

/// The header from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw InputError("its header has no '{}'", key);
  return trim(header.substr(colon + 1));
}

std::vector<std::uint64_t> parse_shape(std::string_view text) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) throw InputError("its shape is damaged");
  std::vector<std::uint64_t> sizes;
  for (const std::string_view part : split(text.substr(1, close - 1), ',')) {
    if (trim(part).empty()) continue;
    const auto size = parse_integer(part);
    if (!size || *size < 0 || sizes.size() == 64) throw InputError("its shape is damaged");
    if (*size == 0) throw InputError("it has no elements");
    sizes.push_back(static_cast<std::uint64_t>(*size));
  }
  return sizes;
}

void copy_from_fortran_order(std::string_view data, const std::vector<std::uint64_t>& sizes, std::size_t item_bytes,
                             Bytes& out) {
  const std::size_t count = out.size() / item_bytes;
  for (std::size_t from = 0; from < count; ++from) {
    std::size_t to = 0;
    for (std::size_t rest = from; const std::uint64_t size : sizes) {
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&out[to * item_bytes], &data[from * item_bytes], item_bytes);
  }
}

}  // namespace

Buffer parse_npy(std::string_view file) {
  if (file.size() < 12 || !file.starts_with(magic)) throw InputError("it is not a .npy file");
  const std::size_t length_bytes = file[6] == 1 ? 2 : 4;
  std::uint32_t header_bytes = 0;
  std::memcpy(&header_bytes, &file[8], length_bytes);
  file.remove_prefix(8 + length_bytes);
  if (header_bytes > file.size()) throw InputError("it ends inside its header");
  const std::string_view header = file.substr(0, header_bytes);
  const std::string_view data = file.substr(header_bytes);

  const std::string_view quoted = value_of(header, "descr");
  const std::string_view descr = quoted.size() > 3 ? quoted.substr(1, quoted.find(quoted[0], 2) - 1) : "?";
  const auto dtype = std::ranges::find(dtypes, descr.substr(1), &Dtype::code);
  if (dtype == dtypes.end()) throw InputError("it does not hold plain numbers; convert it with astype");

  const std::vector<std::uint64_t> sizes = parse_shape(value_of(header, "shape"));
  const std::size_t item_bytes = std::size_t{size_of(dtype->type)} * dtype->parts;
  std::uint64_t count = 1;
  for (const std::uint64_t size : sizes) {
    if (size > data.size() / item_bytes / count) throw InputError("it holds fewer elements than its shape says");
    count *= size;
  }
  if (data.size() < item_bytes) throw InputError("it has no elements");
  if (count * dtype->parts > ~0U) throw InputError("it passes the limit of {} elements", ~0U);

  Bytes contents(count * item_bytes);
  if (value_of(header, "fortran_order").starts_with("True"))
    copy_from_fortran_order(data, sizes, item_bytes, contents);
  else
    std::memcpy(contents.data(), data.data(), contents.size());
  if (descr.starts_with('>'))
    for (auto at = contents.begin(); at != contents.end(); at += size_of(dtype->type))
      std::reverse(at, at + size_of(dtype->type));

  const auto from_end = [&](std::size_t i) { return i < sizes.size() ? sizes[sizes.size() - 1 - i] : 1; };
  const Dim3 shape{static_cast<std::uint32_t>(from_end(0) * dtype->parts), static_cast<std::uint32_t>(from_end(1)),
                   static_cast<std::uint32_t>(count / from_end(0) / from_end(1))};
  return {.type = dtype->type, .shape = shape, .contents = std::make_shared<const Bytes>(std::move(contents))};
}

std::string format_npy(ElementType type, const Dim3& shape, std::span<const std::byte> contents) {
  if (type == bf16) {
    Bytes wide(contents.size() * 2);
    for (std::size_t i = 0; i < contents.size(); i += 2) std::memcpy(&wide[2 * i + 2], &contents[i], 2);
    return format_npy(f32, shape, wide);
  }
  const std::string sizes = shape.z > 1   ? fmt::format("{}, {}, {}", shape.z, shape.y, shape.x)
                            : shape.y > 1 ? fmt::format("{}, {}", shape.y, shape.x)
                                          : fmt::format("{},", shape.x);
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}", size_of(type) == 1 ? '|' : '<',
                  std::ranges::find(dtypes, type, &Dtype::type)->code, sizes);
  constexpr std::size_t header_bytes = 118;  // The data then starts at byte 128, aligned as the format asks.
  header.resize(header_bytes - 1, ' ');
  std::string file = fmt::format("{}\x01{}{}{}{}\n", magic, '\0', static_cast<char>(header_bytes), '\0', header);
  file.append(reinterpret_cast<const char*>(contents.data()), contents.size());
  return file;
}

}  // namespace warpscope
