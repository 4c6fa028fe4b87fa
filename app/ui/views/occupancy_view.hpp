#pragma once

#include "ui/views/scene.hpp"

namespace warpscope::ui {

/// Blocks on an SM and what limits them, waves over the whole GPU, and curves over block size, registers and shared
/// memory.
class OccupancyView final : public KernelView {
 public:
  void draw(const Scene& scene) override;
};

BlockNeeds needs_of(const Result& result);

/// The row of controls below it.
void draw_occupancy_tools(Session& session);

}  // namespace warpscope::ui
