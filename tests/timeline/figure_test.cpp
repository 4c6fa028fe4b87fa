#include <gmock/gmock.h>

#include "samples.hpp"
#include "timeline/figure/page.hpp"
#include "timeline/text.hpp"
#include "timeline/trace_builder.hpp"

namespace warpscope::timeline {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const DrawingStyle style{
    .background = 0xFFFFFFFF, .text = 0xFF000000, .measure = [](std::string_view text, float size, bool) {
      return static_cast<float>(text.size()) * size / 2;
    }};

Scene scene_of(Trace trace) { return {.sheets = {make_sheet(std::move(trace))}}; }

/// Kernels of 1 µs, one every 2 µs.
Trace many_kernels(int count) {
  TraceBuilder builder;
  const std::uint32_t work = builder.work({.name = builder.name("tick")});
  for (std::int64_t at = 0; at < count; ++at)
    builder.add_operation({at * 2000, at * 2000 + 1000}, work, builder.stream(0, 0, 1), 0);
  return std::move(builder).finish();
}

TEST(Chart, PutsEachOperationAtItsTime) {
  Scene scene = scene_of(on_ideal_device({.mib = 4, .kernel_ms = 4}));
  scene.window = {0, 6e6};
  Drawing drawing;
  const Area plot = draw_chart(drawing, scene, style, {0, 0, 1000, 400}).plot;
  std::erase_if(drawing.boxes, [](const Drawing::Box& box) { return box.item->kind != ItemKind::operation; });
  ASSERT_EQ(drawing.boxes.size(), 12);
  for (const Drawing::Box& box : drawing.boxes) {
    const std::uint32_t step = box.item->index / 3 + box.item->index % 3;
    EXPECT_NEAR(box.area.left, plot.left + plot.width() * step / 6, 1);
    EXPECT_NEAR(box.area.width(), plot.width() / 6, 1.5);
  }
}

TEST(Chart, FoldsALongTraceToTheWidthOfTheScreenAndCountsEveryItem) {
  Drawing drawing;
  draw_chart(drawing, scene_of(many_kernels(100'000)), style, {0, 0, 900, 300});
  EXPECT_LE(drawing.boxes.size(), 310);
  std::uint64_t counted = 0;
  for (const Drawing::Box& box : drawing.boxes) counted += box.item->count;
  EXPECT_EQ(counted, 100'000);
}

TEST(Scene, ZoomsAboutItsAnchor) {
  Scene scene = scene_of(many_kernels(10));
  scene.window = {0, 1000};
  scene.zoom(250, 0.5);
  EXPECT_EQ(scene.shown().from_ns, 125);
  EXPECT_EQ(scene.shown().to_ns, 625);
}

TEST(Scene, StepsThroughTheMatchesOfASearch) {
  Scene scene = scene_of(on_ideal_device({.streams = 2}));
  scene.search("DTOH");
  for (const std::uint32_t expected : {2, 5, 2}) {
    scene.step_selection(1);
    EXPECT_EQ(scene.selection->index, expected);
  }
  EXPECT_THAT(describe_item(scene, *scene.selection).facts,
              ::testing::Contains(std::pair<std::string, std::string>("Bandwidth", "1.05 GB/s")));
}

TEST(Page, StaysInsideAnySize) {
  std::mt19937 random(5);
  for (int round = 0; round < 60; ++round) {
    Scene scene = scene_of(predict(make_plan(random_experiment(random)), h100()));
    scene.grouping = round % 2 == 0 ? Grouping::stream : Grouping::engine;
    scene.arrows = true;
    if (round % 3 == 0) scene.sheets.push_back(scene.sheets[0]);
    const auto width = static_cast<float>(800 + random() % 1000);
    const auto height = static_cast<float>(500 + random() % 500);
    const Drawing drawing = draw_page(scene, style, width, height);
    for (const Drawing::Box& box : drawing.boxes)
      ASSERT_TRUE(box.area.left >= 0 && box.area.right <= width && box.area.bottom <= height);
    for (const Drawing::Label& label : drawing.labels) {
      const float length = style.measure(label.text, label.size, false);
      const float left = label.at.x - label.align * length;
      ASSERT_TRUE(left >= 0 && left + length <= width && label.at.y < height) << label.text;
    }
  }
}

TEST(Page, AThumbnailStillHasItsChart) {
  const Drawing drawing = draw_page(scene_of(on_ideal_device({.streams = 1})), style, 384, 216);
  EXPECT_GE(std::ranges::count_if(drawing.boxes, [](const Drawing::Box& box) { return box.item.has_value(); }), 3);
}

TEST(Svg, KeepsFullNamesAsText) {
  Trace trace = on_ideal_device({.streams = 1, .mib = 0});
  trace.names[trace.work_of(0).name] = "void ns::scale<a&b>(</title><script>\x01)";
  const Scene scene = scene_of(trace);
  const std::string svg = to_svg(draw_page(scene, style, 1280, 720), scene, style, 1280, 720);
  EXPECT_THAT(svg, HasSubstr("<title>void ns::scale&lt;a&amp;b&gt;(&lt;/title&gt;&lt;script&gt; )"));
  EXPECT_THAT(svg, HasSubstr(">scale</text>"));
  EXPECT_THAT(svg, HasSubstr("Predicted for Ideal"));
  EXPECT_THAT(svg, Not(HasSubstr("<script")));
}

TEST(Text, RoundsToThreeDigits) {
  EXPECT_EQ(format_time(1'346'000), "1.35 ms");
  EXPECT_EQ(format_time(999'999), "1 ms");
  EXPECT_EQ(format_time(548'792'000), "549 ms");
  EXPECT_EQ(format_bytes(1000 << 10), "1000 KiB");
  EXPECT_EQ(short_name("void at::native::(anonymous namespace)::fill<4>(int)"), "fill");
}

}  // namespace
}  // namespace warpscope::timeline
