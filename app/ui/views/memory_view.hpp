#pragma once

#include "ui/views/scene.hpp"

namespace warpscope::ui {

inline constexpr std::uint32_t cache_line_bytes = 128;

/// One request: lanes onto sectors and cache lines. Below it, bytes used against bytes moved for each source line.
class MemoryView final : public KernelView {
 public:
  void draw(const Scene& scene) override;
};

}  // namespace warpscope::ui
