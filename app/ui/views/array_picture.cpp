#include "ui/views/array_picture.hpp"

#include <algorithm>
#include <cmath>

#include "ptx/address_space.hpp"

namespace warpscope::ui {

std::string declared_shape(const ArrayInfo& array) {
  std::string shape = array.name;
  for (const std::uint64_t extent : array.dimensions) shape += fmt::format("[{}]", extent);
  return shape;
}

void draw_shared_array(const Scene& scene, const ArrayInfo& array, Rect area,
                       const std::function<ImU32(std::uint32_t)>& color_of,
                       const std::function<std::string(std::uint32_t)>& describe) {
  constexpr std::uint64_t most_rows = 72;
  constexpr std::uint64_t most_columns = 136;
  const std::uint64_t items = array.bytes / array.item_bytes;
  if (items == 0 || area.size().x < 8 || area.size().y < 8) return;
  const std::uint64_t pitch = std::clamp<std::uint64_t>(
      array.dimensions.size() > 1 ? array.dimensions.back() : 128 / array.item_bytes, 1, items);
  const std::uint64_t all_rows = (items + pitch - 1) / pitch;

  std::vector<std::uint64_t> touched;
  const LoggedAccess* access = scene.focus ? scene.result().access_at(*scene.focus) : nullptr;
  for (std::uint32_t lane = 0; access != nullptr && access->space == ptx::Space::shared && lane < warp_size; ++lane) {
    const std::uint64_t item = (access->addresses[lane] - array.base) / array.item_bytes;
    if (has_lane(access->mask, lane) && item < items) touched.push_back(item);
  }
  const std::uint64_t rows = std::min(all_rows, most_rows);
  const std::uint64_t columns = std::min(pitch, most_columns);
  const std::uint64_t lowest = touched.empty() ? 0 : std::ranges::min(touched);
  const std::uint64_t first_row = std::min(lowest / pitch, all_rows - rows);
  const std::uint64_t first_column = std::min(lowest % pitch, pitch - columns);
  if (rows < all_rows || columns < pitch) {
    caption(area, fmt::format("rows {} to {}, columns {} to {}", first_row, first_row + rows - 1, first_column,
                              first_column + columns - 1));
  }

  ImVec2 cell(std::min(area.size().x / columns, px(24)), 0);
  cell.y = std::min(area.size().y / rows, std::max(cell.x, px(10)));
  const float gap = std::min(cell.x, cell.y) >= px(6) ? 1 : 0;
  const auto box = [&](std::uint64_t row, std::uint64_t column) {
    const ImVec2 corner = area.min + cell * ImVec2(column, row);
    return Rect{{std::round(corner.x), std::round(corner.y)},
                {std::round(corner.x + cell.x) - gap, std::round(corner.y + cell.y) - gap}};
  };
  const auto item_at = [&](std::uint64_t row, std::uint64_t column) {
    return (first_row + row) * pitch + first_column + column;
  };
  const auto offset_of = [&](std::uint64_t item) {
    return ptx::shared_offset_of(static_cast<std::uint32_t>(array.base + item * array.item_bytes));
  };

  ImDrawList& draw = *ImGui::GetWindowDrawList();
  for (std::uint64_t row = 0; row < rows; ++row) {
    for (std::uint64_t column = 0; column < columns && item_at(row, column) < items; ++column) {
      draw.AddRectFilled(box(row, column).min, box(row, column).max, color_of(offset_of(item_at(row, column))));
    }
  }
  for (const std::uint64_t item : touched) {
    if (item / pitch - first_row >= rows || item % pitch - first_column >= columns) continue;
    const ImVec2 middle = box(item / pitch - first_row, item % pitch - first_column).center();
    const float radius = std::clamp(std::min(cell.x, cell.y) * 0.33F, px(2), px(5));
    draw.AddCircleFilled(middle, radius + px(1), IM_COL32_BLACK);
    draw.AddCircleFilled(middle, radius, IM_COL32_WHITE);
  }
  if (!pointer_area("array", {area.min, area.min + cell * ImVec2(columns, rows)})) return;
  const ImVec2 at = (ImGui::GetMousePos() - area.min) / cell;
  const std::uint64_t item = item_at(static_cast<std::uint64_t>(at.y), static_cast<std::uint64_t>(at.x));
  if (item < items)
    tooltip([&] {
      text(fmt::format("{} {}", array.item_name(array.base + item * array.item_bytes), describe(offset_of(item))));
    });
}

}  // namespace warpscope::ui
