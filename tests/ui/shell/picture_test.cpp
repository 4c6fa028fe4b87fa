#include <gtest/gtest.h>

#include <random>

#include "gpu/devices.hpp"
#include "ui/support/windowless.hpp"

namespace warpscope::testing {
namespace {

constexpr const char* stripes = R"(__global__ void k(float* out, int width, int height, int pitch, int gap, int twice) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height || x == gap) return;
  volatile float* element = out + y * pitch + x;
  if (y == twice) *element = 0;
  *element = x - y;
})";

lessons::Values stripes_launch(int width, int height, int pitch, int gap, int twice) {
  return {{"block", "16,8"},
          {"grid", fmt::format("{},{}", (width + 15) / 16, (height + 7) / 8)},
          {"out", fmt::format("f32[{},{}]", height, pitch)},
          {"columns", std::to_string(width)},
          {"width", std::to_string(width)},
          {"height", std::to_string(height)},
          {"pitch", std::to_string(pitch)},
          {"gap", std::to_string(gap)},
          {"twice", std::to_string(twice)}};
}

TEST(Picture, TheSummaryMatchesArithmeticForAnyShape) {
  Windowless ui;
  std::mt19937 random(7);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int round = 0; round < 12; ++round) {
    const int width = 3 + below(700);
    const int height = 2 + below(400);
    ui.open_source(stripes, stripes_launch(width, height, width + below(9), 1 + below(width - 2), below(height)));
    const render::Summary& summary = ui.result().picture->summary;
    EXPECT_EQ(summary.elements, width * height);
    EXPECT_EQ(summary.untouched, height);
    EXPECT_EQ(summary.touched_again, width - 1);
    EXPECT_EQ(summary.lowest, 1 - height);
    EXPECT_EQ(summary.highest, width - 1);
    EXPECT_EQ(summary.placement, render::Placement::direct);
  }
}

TEST(Picture, EveryElementTypeIsDecoded) {
  Windowless ui;
  for (const auto& [type, name] : magic_enum::enum_entries<ElementType>()) {
    ui.open_source("__global__ void k(const char* in) {}", {{"in", fmt::format("{}[100]:iota", name)}});
    EXPECT_EQ(ui.result().picture->summary.lowest, 0) << name;
    EXPECT_EQ(ui.result().picture->summary.highest, 99) << name;
  }
  for (const auto& [type, name] :
       {std::pair{"signed char", "i8"}, {"short", "i16"}, {"int", "i32"}, {"long", "i64"}, {"double", "f64"}}) {
    ui.open_source(fmt::format("__global__ void k({}* out) {{ out[threadIdx.x] = 4 - int(threadIdx.x); }}", type),
                   {{"grid", "1"}, {"block", "32"}, {"out", fmt::format("{}[32]", name)}});
    EXPECT_EQ(ui.result().picture->summary.lowest, -27) << name;
  }
}

TEST(Picture, AStripeOfOneElementShowsWhenZoomedFarOut) {
  Windowless ui;
  for (const int gap : {3001, 3002, 3003}) {
    ui.open_source(stripes, stripes_launch(6000, 300, 6000, gap, -1));
    const render::Image image = ui.picture();
    const ui::Rect buffer = ui.gui.marks().at("buffer");
    int hatched = 0;
    for (auto y = static_cast<int>(buffer.min.y); y < static_cast<int>(buffer.max.y); ++y) {
      for (int dx = -3; dx <= 3; ++dx)
        hatched += image.at(static_cast<int>(buffer.center().x) + dx, y) == ui::colors().bad ? 1 : 0;
    }
    EXPECT_NEAR(hatched, buffer.size().y * 2 / 7, 2) << gap;
  }
}

TEST(Picture, ColoursNameTheWriter) {
  Windowless ui;
  ui.open_source(stripes, stripes_launch(32, 16, 32, -1, -1));
  const auto color_at = [&](const char* coloring, float x, float y) {
    ui.set("color", coloring);
    const render::Image image = ui.picture();
    const ui::Rect buffer = ui.gui.marks().at("buffer");
    const ImVec2 at = buffer.min + buffer.size() * ImVec2((x + 0.5F) / 32, (y + 0.5F) / 16);
    return image.at(static_cast<int>(at.x), static_cast<int>(at.y));
  };
  // Column 31 of row 13 is thread (15, 5) of its block: number 95, so lane 31 of warp 2.
  EXPECT_EQ(color_at("warp", 31, 13), ui::category_color(2));
  EXPECT_EQ(color_at("lane", 31, 13), ui::viridis(1));
  EXPECT_EQ(color_at("block", 20, 3), ui::category_color(1));
  EXPECT_EQ(color_at("divergence", 20, 3), ui::viridis(0));
  EXPECT_EQ(color_at("value", 0, 15), ui::viridis(0));
  EXPECT_EQ(color_at("reads", 0, 15), ui::colors().raised);
}

TEST(Picture, InteropCopyAndCpuDrawTheSame) {
  if (gpu::survey().gpus.empty()) GTEST_SKIP() << "no GPU";
  const auto draw = [](const ui::EngineOptions& engine, bool copies) {
    Windowless ui({.engine = engine});
    std::vector<std::uint32_t> pixels;
    ui.open_source(stripes, stripes_launch(500, 300, 512, 77, 31));
    // Each change lands in the other set of buffers.
    for (const char* gap : {"10", "200", "400", "77"}) {
      ui.set("gap", gap);
      const render::Image image = ui.picture();
      const ui::Rect buffer = ui.gui.marks().at("buffer");
      for (auto y = static_cast<int>(buffer.min.y); y < static_cast<int>(buffer.max.y); ++y) {
        for (auto x = static_cast<int>(buffer.min.x); x < static_cast<int>(buffer.max.x); ++x)
          pixels.push_back(image.at(x, y));
      }
    }
    EXPECT_EQ(ui.result().analysis.ran_on_gpu, engine.engine == EngineChoice::gpu);
    EXPECT_EQ(!ui.result().copy_reason.empty(), copies) << ui.result().copy_reason;
    return pixels;
  };
  const std::vector<std::uint32_t> cpu = draw({.engine = EngineChoice::cpu}, false);
  EXPECT_TRUE(draw({.engine = EngineChoice::gpu}, false) == cpu);
  EXPECT_TRUE(draw({.engine = EngineChoice::gpu, .allow_interop = false}, true) == cpu);
}

}  // namespace
}  // namespace warpscope::testing
