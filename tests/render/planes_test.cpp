#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "render/context.hpp"
#include "render/picture.hpp"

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

}  // namespace
}  // namespace warpscope::render
