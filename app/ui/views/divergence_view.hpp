#pragma once

#include <array>
#include <memory>

#include "ui/views/block_map.hpp"
#include "ui/views/scene.hpp"

namespace warpscope::ui {

/// From the grid to a block to one warp's lanes against its steps.
class DivergenceView final : public KernelView {
 public:
  void draw(const Scene& scene) override;

 private:
  struct WarpFacts {
    /// For each lane: the steps that it ran, and the number of the warp's steps up to its last.
    std::array<std::uint32_t, warp_size> ran{};
    std::array<std::uint32_t, warp_size> lifetime{};
    std::uint64_t splits = 0;
  };

  void study(const Scene& scene);
  void say(const Scene& scene) const;
  void navigate(const Scene& scene, Rect chart, bool hovered);
  void draw_steps(const Scene& scene, Rect chart) const;
  void draw_margins(const Scene& scene, Rect chart) const;

  BlockMap map_;
  std::weak_ptr<const Result> studied_;
  std::uint32_t studied_warp_ = 0;
  WarpFacts warp_;
  /// The warp's steps in sight; a count of 0 stands for all.
  double first_ = 0;
  double count_ = 0;
  std::optional<std::uint32_t> followed_;
};

}  // namespace warpscope::ui
