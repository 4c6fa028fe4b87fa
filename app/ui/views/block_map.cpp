#include "ui/views/block_map.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpscope::ui {
namespace {

constexpr std::uint64_t most_cells = 48;

double idle_share(std::uint64_t instructions, std::uint64_t lane_instructions) {
  return instructions == 0 ? 0
                           : 1 - static_cast<double>(lane_instructions) / static_cast<double>(instructions * warp_size);
}

/// Cells of about equal sides that fill the width of `area`.
struct Tiling {
  Rect area;
  std::size_t columns;
  ImVec2 cell;

  Tiling(Rect room, std::size_t across, std::size_t down) : area(room), columns(across) {
    cell = {std::min(room.size().x / across, px(40)), 0};
    cell.y = std::min({room.size().y / down, std::max(cell.x, px(8)), px(28)});
    area.max = area.min + cell * ImVec2(across, down);
  }
  Rect operator[](std::size_t index) const {
    const std::size_t row = index / columns;
    const ImVec2 corner = area.min + cell * ImVec2(index % columns, row);
    const float gap = std::min(cell.x, cell.y) > px(5) ? px(1) : 0;
    return {{std::round(corner.x), std::round(corner.y)},
            {std::round(corner.x + cell.x) - gap, std::round(corner.y + cell.y) - gap}};
  }
  std::size_t under_pointer() const {
    const ImVec2 at = (ImGui::GetMousePos() - area.min) / cell;
    return static_cast<std::size_t>(at.y) * columns + static_cast<std::size_t>(at.x);
  }
};

void outline(Rect box) {
  ImGui::GetWindowDrawList()->AddRect(box.min - ImVec2(1, 1), box.max + ImVec2(1, 1), colors().panel, 0, 0, px(4));
  ImGui::GetWindowDrawList()->AddRect(box.min - ImVec2(1, 1), box.max + ImVec2(1, 1), colors().text, 0, 0, px(2));
}

}  // namespace

std::size_t BlockMap::cell_of(std::uint64_t block) const {
  return block / width_ / fold_y_ * columns_ + block % width_ / fold_x_;
}

void BlockMap::rebuild(const Result& result) {
  const Launch& launch = result.launch();
  const Profile& profile = result.profile();
  const std::uint64_t blocks = launch.grid.count();
  width_ = launch.grid.y > 1 ? launch.grid.x
                             : std::min(blocks, std::bit_ceil(static_cast<std::uint64_t>(std::sqrt(blocks)) + 1));
  height_ = (blocks + width_ - 1) / width_;
  fold_x_ = (width_ + most_cells - 1) / most_cells;
  fold_y_ = (height_ + most_cells - 1) / most_cells;
  columns_ = (width_ + fold_x_ - 1) / fold_x_;
  cells_.assign(columns_ * ((height_ + fold_y_ - 1) / fold_y_), {});

  const auto add = [&](std::uint64_t block, const HeatBin& bin) {
    Cell& cell = cells_[cell_of(block)];
    cell.instructions += bin.instructions;
    cell.lane_instructions += bin.lane_instructions;
    cell.divergent_branches += bin.divergent_branches;
    const double idle = idle_share(bin.instructions, bin.lane_instructions);
    if (idle > cell.worst) std::tie(cell.worst, cell.worst_block) = std::pair(idle, block);
  };
  for (std::size_t bin = 0; bin < profile.heat.size(); ++bin) {
    const std::uint64_t block = bin * profile.warps_per_bin / launch.warps_per_block();
    if (block < blocks) add(block, profile.heat[bin]);
  }
  // A cell in which no bin starts lies inside one.
  for (std::size_t index = 0; index < cells_.size(); ++index) {
    const std::uint64_t block = index / columns_ * fold_y_ * width_ + index % columns_ * fold_x_;
    const std::uint64_t bin = block * launch.warps_per_block() / profile.warps_per_bin;
    if (cells_[index].worst < 0 && block < blocks)
      add(block, bin < profile.heat.size() ? profile.heat[bin] : HeatBin{});
  }

  warp_idle_.clear();
  for (const auto& steps : result.warp_steps) {
    std::uint64_t lanes = 0;
    for (const std::uint32_t step : steps) lanes += std::popcount(result.log().steps[step].mask);
    warp_idle_.push_back(idle_share(steps.size(), lanes));
  }
}

void BlockMap::draw_blocks(const Scene& scene, Rect area) const {
  const Result& result = scene.result();
  const Tiling tiles(area, columns_, cells_.size() / columns_);
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const Cell& cell = cells_[i];
    if (cell.worst < 0) continue;
    ImGui::GetWindowDrawList()->AddRectFilled(
        tiles[i].min, tiles[i].max,
        cell.instructions == 0 ? colors().raised : viridis(idle_share(cell.instructions, cell.lane_instructions)));
  }
  outline(tiles[cell_of(result.log().block)]);
  if (!pointer_area("blocks", tiles.area) || tiles.under_pointer() >= cells_.size()) return;
  const Cell& cell = cells_[tiles.under_pointer()];
  if (cell.worst < 0) return;
  if (scene.live && item_clicked()) scene.session.select_block(cell.worst_block);
  tooltip([&] {
    const bool alone =
        fold_x_ * fold_y_ == 1 && result.launch().warps_per_block() % result.profile().warps_per_bin == 0;
    text(fmt::format("Block {}{}", format_place(result.launch().grid, cell.worst_block),
                     alone ? "" : " and its neighbours"));
    text(fmt::format("lanes idle {}; {}", percent(idle_share(cell.instructions, cell.lane_instructions), 1),
                     counted(cell.divergent_branches, "divergent branch", "divergent branches")),
         Tone::muted);
  });
}

void BlockMap::draw_warps(const Scene& scene, Rect area) const {
  const Tiling tiles(area, 8, (warp_idle_.size() + 7) / 8);
  const ScopedFont font(Face::regular, 12);
  for (std::size_t warp = 0; warp < warp_idle_.size(); ++warp) {
    const ImU32 color = viridis(warp_idle_[warp]);
    ImGui::GetWindowDrawList()->AddRectFilled(tiles[warp].min, tiles[warp].max, color);
    draw_text(tiles[warp].center(), fmt::to_string(warp), ink_on(color), {0.5F, 0.5F});
  }
  outline(tiles[scene.warp()]);
  if (!pointer_area("warps", tiles.area) || tiles.under_pointer() >= warp_idle_.size()) return;
  const auto warp = static_cast<std::uint32_t>(tiles.under_pointer());
  if (scene.live && item_clicked()) scene.session.select_warp(warp);
  tooltip([&] { text(fmt::format("Warp {}: lanes idle {}", warp, percent(warp_idle_[warp], 1))); });
}

void BlockMap::draw(const Scene& scene, Rect area) {
  const Result& result = scene.result();
  if (built_from_.lock() != scene.shared) rebuild(result);
  built_from_ = scene.shared;

  const std::size_t warp_rows = (warp_idle_.size() + 7) / 8;
  const float warps_height = px(19) + px(20) * warp_rows;
  Rect blocks{area.min, {area.max.x, std::max(area.max.y - warps_height - px(12), area.min.y + px(40))}};
  caption(blocks, fmt::format("The grid: {} {}", format_size(result.launch().grid),
                              result.launch().grid.count() == 1 ? "block" : "blocks"));
  draw_blocks(scene, blocks);
  const float top = Tiling(blocks, columns_, cells_.size() / columns_).area.max.y + px(12);
  Rect warps{{area.min.x, top}, {area.max.x, top + warps_height}};
  caption(warps, fmt::format("Warps of block {}", format_place(result.launch().grid, result.log().block)));
  draw_warps(scene, warps);
}

}  // namespace warpscope::ui
