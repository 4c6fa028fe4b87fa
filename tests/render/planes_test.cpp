#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "render/context.hpp"
#include "render/gl_canvas.hpp"
#include "render/painter.hpp"
#include "support/message.hpp"

namespace warpscope::render {
namespace {

TEST(Planes, EveryWayOfUploadingAndSummarizingAgreesWithTheHost) {
  const std::unique_ptr<Context> context = make_headless_context();
  const GlBuffer staging;
  std::mt19937 random(6);
  for (const std::uint32_t count : {5U, 400'001U, 700'003U}) {
    std::vector<std::uint8_t> values(count);
    std::vector<std::uint32_t> writers(count), touches(count);
    for (std::uint32_t i = 0; i < count; ++i) {
      values[i] = i == count - 1 ? 250 : 10 + random() % 200;
      touches[i] = i == count - 1 ? 9 : random() % 3;
      writers[i] = touches[i] == 0 ? 0 : i + 1;
    }
    for (const bool modern : {false, true}) {
      PlaneSet planes({count, count * sizeof count, count * sizeof count});
      const PerPlane<std::span<const std::byte>> contents{as_bytes(std::span(values)), as_bytes(std::span(writers)),
                                                          as_bytes(std::span(touches))};
      modern ? planes.upload(contents, staging) : planes.upload(contents);
      std::vector<std::uint32_t> read(count);
      planes.read(Plane::writers, 0, as_writable_bytes(std::span(read)));
      EXPECT_TRUE(read == writers);

      const Summary summary = Summarizer(modern && has_compute_shaders())
                                  .summarize(planes, {ElementType::u8, {count, 1, 1}, count, {count}, {1}});
      EXPECT_EQ(summary.untouched, std::ranges::count(touches, 0U));
      EXPECT_EQ(summary.touched_again, std::ranges::count(touches, 2U) + 1);
      EXPECT_EQ(summary.most_touches, 9);
      EXPECT_EQ(summary.highest, 250);
    }
  }
}

/// With no context current, every call does nothing and every query gives 0, as with one that the driver has given up.
TEST(Planes, ALostContextIsAnErrorAndNeverAnAnswer) {
  const std::unique_ptr<Context> context = make_headless_context();
  const PerPlane<std::size_t> bytes{32, 32, 32};
  std::array<std::byte, 32> zeros{};
  const auto planes = std::make_shared<PlaneSet>(bytes);
  planes->upload({zeros, zeros, zeros});
  const Layout layout{ElementType::u32, {8, 1, 1}, 8, {1}, {8}};
  Summarizer summarizer;
  const auto picture = std::make_shared<Picture>(planes, layout, summarizer.summarize(*planes, layout));
  Painter painter;
  PaintOptions options{.size = {8, 8}, .span = {1, 1}};
  painter.paint(picture, options, {});
  options.borders = false;

  context->release();
  const auto lost = testing::refuses_with("OpenGL has stopped drawing");
  EXPECT_THAT([&] { summarizer.summarize(*planes, layout); }, lost);
  EXPECT_THAT([&] { painter.paint(picture, options, {}); }, lost);
  EXPECT_FALSE(painter.has_painted(picture, options));
  EXPECT_THAT([&] { planes->upload({zeros, zeros, zeros}); }, lost);
  EXPECT_THAT([&] { planes->read(Plane::values, 0, zeros); }, lost);
  EXPECT_THAT([&] { const PlaneSet more(bytes); }, lost);
  EXPECT_THAT([] { const GlCanvas canvas(true); }, lost);
  EXPECT_THAT([] { const Painter another; }, lost);
  EXPECT_THAT([] { const RenderTarget target({8, 8}); }, lost);
  EXPECT_THAT([] { read_pixels({8, 8}); }, lost);
  context->make_current();
}

TEST(Planes, APictureTooLargeToPaintLeavesThePainterSound) {
  const std::unique_ptr<Context> context = make_headless_context();
  const auto picture = std::make_shared<Picture>(std::make_shared<PlaneSet>(PerPlane<std::size_t>{32, 32, 32}),
                                                 Layout{ElementType::u32, {8, 1, 1}, 8, {1}, {8}});
  Painter painter;
  const PaintOptions small{.size = {8, 8}, .span = {1, 1}};
  painter.paint(picture, small, {});
  EXPECT_THAT([&] { painter.paint(picture, {.size = {1 << 20, 8}}, {}); }, testing::refuses_with("1048576x8"));
  EXPECT_TRUE(glIsTexture(painter.paint(picture, small, {})));
}

}  // namespace
}  // namespace warpscope::render
