#include "ui/views/occupancy_view.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/device_profiles.hpp"
#include "ui/views/plots.hpp"

namespace warpscope::ui {
namespace {

constexpr std::array<std::string_view, 4> limiter_names{"warp slots", "block slots", "registers", "shared memory"};

struct Waves {
  std::uint64_t capacity = 0;
  std::uint64_t count = 0;
  /// Blocks in the last one.
  std::uint64_t tail = 0;

  explicit Waves(const Result& result) {
    capacity = std::max<std::uint64_t>(
        std::uint64_t{result.analysis.occupancy.blocks_per_sm} * result.analysis.device.sm_count, 1);
    count = (result.launch().grid.count() + capacity - 1) / capacity;
    tail = result.launch().grid.count() - (count - 1) * capacity;
  }
};

void say(const Scene& scene) {
  const Occupancy& occupancy = scene.result().analysis.occupancy;
  const Waves waves(scene.result());
  const std::string fill = percent(static_cast<double>(waves.tail), static_cast<double>(waves.capacity));
  scene.say(fmt::format("An SM holds {}, limited by {}: {} occupancy. {}", counted(occupancy.blocks_per_sm, "block"),
                        limiter_names[static_cast<int>(occupancy.limiter)], percent(occupancy.percent, 100),
                        waves.count == 1
                            ? fmt::format("The grid fills {} of one wave.", fill)
                            : fmt::format("The grid takes {} waves, the last {} full.", grouped(waves.count), fill)),
            occupancy.percent > 50 ? Tone::good : Tone::warning);
}

void draw_slots(const Result& result, Rect area) {
  const std::uint32_t slots = result.analysis.device.max_threads_per_sm / warp_size;
  const std::uint32_t warps = result.launch().warps_per_block();
  const std::uint32_t used = result.analysis.occupancy.blocks_per_sm * warps;
  caption(area, fmt::format("One SM: {} of {} warp slots", used, slots));
  constexpr std::uint32_t across = 16;
  const std::uint32_t down = (slots + across - 1) / across;
  const ImVec2 cell(area.size().x / across, std::min(area.size().y / down, px(34)));
  const ScopedFont font(Face::regular, 11);
  for (std::uint32_t slot = 0; slot < slots; ++slot) {
    const std::uint32_t row = slot / across;
    const ImVec2 corner = area.min + cell * ImVec2(slot % across, row);
    const Rect box{{std::round(corner.x), std::round(corner.y)},
                   {std::round(corner.x + cell.x) - px(2), std::round(corner.y + cell.y) - px(2)}};
    const ImU32 color = slot < used
                            ? category_color((slot / warps + (across % (2 * warps) == 0 ? row : 0)) % 2 == 0 ? 0 : 4)
                            : colors().raised;
    ImGui::GetWindowDrawList()->AddRectFilled(box.min, box.max, color, px(2));
    if (slot < used && slot % warps == 0 && cell.x > px(13))
      draw_text(box.center(), fmt::to_string(slot / warps + 1), ink_on(color), {0.5F, 0.5F});
  }
}

void draw_limits(const Result& result, Rect area) {
  const Occupancy& occupancy = result.analysis.occupancy;
  caption(area, "Blocks that each resource allows");
  const std::array allowed{occupancy.by_warps, occupancy.by_blocks, occupancy.by_registers, occupancy.by_shared_memory};
  const float height = std::min(area.size().y / allowed.size(), px(34));
  const float most = static_cast<float>(std::max(occupancy.by_blocks, 1U));
  const ScopedFont font(Face::regular, small_text);
  for (std::size_t i = 0; i < allowed.size(); ++i) {
    const float y = std::round(area.min.y + (i + 0.5F) * height);
    const bool limits = allowed[i] == occupancy.blocks_per_sm;
    const float left = area.min.x + px(98);
    const float right = left + std::max(area.max.x - left - px(34), 1.F) * std::min(allowed[i] / most, 1.F);
    draw_text({area.min.x, y}, limiter_names[i], limits ? colors().text : colors().muted, {0, 0.5F});
    ImGui::GetWindowDrawList()->AddRectFilled({left, y - height * 0.28F}, {right, y + height * 0.28F},
                                              limits ? category_color(1) : colors().border, px(2));
    draw_text({right + px(5), y},
              allowed[i] > occupancy.by_blocks ? fmt::format(">{}", occupancy.by_blocks) : fmt::to_string(allowed[i]),
              colors().text, {0, 0.5F});
  }
}

/// SMs across and waves down, as if every block took equally long and blocks were dealt out in turn.
void draw_waves(const Result& result, Rect area) {
  const Waves waves(result);
  const std::uint32_t sms = std::max(result.analysis.device.sm_count, 1U);
  const std::uint32_t per_sm = std::max(result.analysis.occupancy.blocks_per_sm, 1U);
  caption(area, fmt::format("{} over {} SMs, if blocks take equally long", counted(waves.count, "wave"), sms));
  const std::uint64_t rows = std::min<std::uint64_t>(waves.count, 5);
  const float height = area.size().y / rows;
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  const ScopedFont font(Face::regular, 12);
  for (std::uint64_t row = 0; row < rows; ++row) {
    const Rect box{{area.min.x, std::round(area.min.y + row * height)},
                   {area.max.x, std::round(area.min.y + (row + 1) * height) - px(2)}};
    const std::uint64_t blocks = row + 1 == rows ? waves.tail : waves.capacity;
    if (row == rows - 2 && waves.count > rows) {
      draw_text(box.center(), fmt::format("… {} more full waves …", grouped(waves.count - rows + 1)), colors().muted,
                {0.5F, 0.5F});
      continue;
    }
    draw.AddRectFilled(box.min, box.max, colors().raised);
    const float split = box.min.x + box.size().x * (blocks % sms) / sms;
    const auto level = [&](std::uint64_t held) { return box.max.y - box.size().y * held / per_sm; };
    draw.AddRectFilled({box.min.x, level(blocks / sms + 1)}, {split, box.max.y}, category_color(0));
    draw.AddRectFilled({split, level(blocks / sms)}, box.max, category_color(0));
    for (std::uint32_t held = 1; held < per_sm && box.size().y / per_sm > px(4); ++held)
      draw.AddLine({box.min.x, level(held)}, {box.max.x, level(held)}, with_alpha(colors().panel, 0.6F));
  }
}

struct Curve {
  const char* name;
  std::uint32_t BlockNeeds::* need;
  std::uint32_t first, last, step;
  double unit = 1;
};

void draw_curve(const Result& result, const Curve& curve, Rect area) {
  const BlockNeeds now = needs_of(result);
  const auto at = [&](std::uint32_t value) {
    BlockNeeds trial = now;
    trial.*curve.need = value;
    return occupancy(result.analysis.device, trial).percent;
  };
  std::vector<double> xs;
  std::vector<double> ys;
  for (std::uint32_t value = curve.first; value <= curve.last; value += curve.step) {
    xs.push_back(value / curve.unit);
    ys.push_back(at(value));
  }
  caption(area, fmt::format("Occupancy by {}", curve.name));
  const ScopedFont font(Face::regular, 12);
  if (!begin_plot(curve.name, area)) return;
  ImPlot::SetupAxes(nullptr, nullptr, fixed_axis, fixed_axis);
  ImPlot::SetupAxesLimits(-0.02 * xs.back(), 1.04 * xs.back(), -4, 108, ImPlotCond_Always);
  ImPlot::SetupAxisTicks(ImAxis_X1, 0, std::exp2(std::ceil(std::log2(xs.back()))), 5);
  ImPlot::SetupAxisFormat(ImAxis_Y1, "%g%%");
  ImPlot::SetupAxisTicks(ImAxis_Y1, 0, 100, 3);
  ImPlot::SetNextLineStyle(ImGui::ColorConvertU32ToFloat4(colors().accent));
  ImPlot::PlotStairs("##curve", xs.data(), ys.data(), static_cast<int>(xs.size()), ImPlotStairsFlags_PreStep);
  const ImVec2 here = ImPlot::PlotToPixels(now.*curve.need / curve.unit, result.analysis.occupancy.percent);
  ImPlot::GetPlotDrawList()->AddCircleFilled(here, px(6), colors().panel);
  ImPlot::GetPlotDrawList()->AddCircleFilled(here, px(4), colors().text);
  if (ImPlot::IsPlotHovered()) {
    const auto index =
        std::min<std::size_t>(std::ranges::lower_bound(xs, ImPlot::GetPlotMousePos().x) - xs.begin(), xs.size() - 1);
    tooltip([&] { text(fmt::format("{:.4g} {}: {}", xs[index], curve.name, percent(ys[index], 100))); });
  }
  ImPlot::EndPlot();
}

Rect column_of(Rect area, int index, int count) {
  const float width = (area.size().x - px(22) * (count - 1)) / count;
  const float left = std::round(area.min.x + index * (width + px(22)));
  return {{left, area.min.y}, {left + width, area.max.y}};
}

}  // namespace

BlockNeeds needs_of(const Result& result) {
  return {static_cast<std::uint32_t>(result.launch().block.count()), result.analysis.program->machine.registers,
          result.kernel().static_shared_bytes + result.launch().dynamic_shared_bytes};
}

void OccupancyView::draw(const Scene& scene) {
  const Result& result = scene.result();
  const DeviceLimits& device = result.analysis.device;
  say(scene);
  const std::vector<LegendEntry> entries{{"resident blocks", category_color(0)},
                                         {"empty", colors().raised},
                                         {"the limiter", category_color(1)},
                                         {"this launch", colors().text, Swatch::dot}};
  Rect area = reserve_picture(entries);
  area.min.y += px(4);
  const float middle = std::round(area.min.y + area.size().y * 0.44F);
  const Rect top{area.min, {area.max.x, middle}};
  const Rect bottom{{area.min.x, middle + px(12)}, area.max};
  const std::array curves{
      Curve{"threads per block", &BlockNeeds::threads, warp_size, device.max_threads_per_block, warp_size},
      Curve{"registers per thread", &BlockNeeds::registers, 8, 256, 8},
      Curve{"KiB of shared memory", &BlockNeeds::shared_bytes, 0, device.max_shared_bytes_per_block, 1024, 1024}};
  const int columns = area.size().x > px(640) ? 3 : 2;
  draw_slots(result, column_of(top, 0, columns));
  draw_limits(result, column_of(top, 1, columns));
  draw_waves(result, columns == 3 ? column_of(top, 2, columns) : column_of(bottom, 1, columns));
  for (int i = 0; i < (columns == 3 ? 3 : 1); ++i) draw_curve(result, curves[i], column_of(bottom, i, columns));
}

void draw_occupancy_tools(Session& session) {
  const Analysis& analysis = session.result()->analysis;
  ImGui::AlignTextToFramePadding();
  if (analysis.ran_on_gpu)
    return text(fmt::format("Limits as the driver reports them for this {}.", analysis.device.name), Tone::muted);
  text("device", Tone::muted);
  ImGui::SameLine();
  std::vector<std::string> names;
  for (const DeviceProfile& profile : device_profiles()) names.push_back(profile.limits.name);
  auto chosen = static_cast<std::size_t>(std::ranges::find(names, analysis.device.name) - names.begin());
  if (dropdown("device", chosen, names)) session.setup.device = device_profiles()[chosen].id;
}

}  // namespace warpscope::ui
