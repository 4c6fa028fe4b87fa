#pragma once

#include <memory>
#include <vector>

#include "ui/views/scene.hpp"

namespace warpscope::ui {

/// The whole grid, coloured by how often lanes are idle, and below it the selected block's warps. Clicking either
/// selects. Its cost does not grow with the launch.
class BlockMap {
 public:
  void draw(const Scene& scene, Rect area);

 private:
  struct Cell {
    std::uint64_t instructions = 0;
    std::uint64_t lane_instructions = 0;
    std::uint64_t divergent_branches = 0;
    /// The block to go to, and its idle share.
    std::uint64_t worst_block = 0;
    double worst = -1;
  };

  void rebuild(const Result& result);
  std::size_t cell_of(std::uint64_t block) const;
  void draw_blocks(const Scene& scene, Rect area) const;
  void draw_warps(const Scene& scene, Rect area) const;

  std::weak_ptr<const Result> built_from_;
  /// Blocks across and down, and how many of them a cell spans on each axis.
  std::uint64_t width_ = 1, height_ = 1, fold_x_ = 1, fold_y_ = 1;
  std::size_t columns_ = 1;
  std::vector<Cell> cells_;
  std::vector<double> warp_idle_;
};

}  // namespace warpscope::ui
