#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace warpscope {

/// The value that starts at `offset`, however it is aligned; zero where the bytes end before it does.
template <typename T = std::uint64_t>
T value_at(std::span<const std::byte> bytes, std::size_t offset = 0) {
  T value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

inline void put_word(std::span<std::byte> bytes, std::size_t offset, std::uint64_t word) {
  assert(offset + sizeof word <= bytes.size());
  std::memcpy(&bytes[offset], &word, sizeof word);
}

}  // namespace warpscope
