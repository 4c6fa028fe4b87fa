#pragma once

#include <cstring>
#include <vector>

#include "analysis/engine.hpp"

namespace warpscope::testing {

/// Keeps what an engine uploads.
class MemoryCanvas : public Canvas {
 public:
  std::optional<Planes<void*>> map(const Planes<std::size_t>& /*bytes*/) override { return std::nullopt; }
  void unmap() noexcept override {}
  void upload(const Planes<std::span<const std::byte>>& planes) override {
    values.assign(planes.values.begin(), planes.values.end());
    writers = words(planes.writers);
    touches = words(planes.touches);
  }

  Bytes values;
  std::vector<std::uint32_t> writers;
  std::vector<std::uint32_t> touches;

 private:
  static std::vector<std::uint32_t> words(std::span<const std::byte> bytes) {
    std::vector<std::uint32_t> all(bytes.size() / sizeof(std::uint32_t));
    std::memcpy(all.data(), bytes.data(), bytes.size());
    return all;
  }
};

}  // namespace warpscope::testing
