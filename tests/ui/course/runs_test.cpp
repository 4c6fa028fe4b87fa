// What the window's worker does beyond one launch on one engine.

#include <gmock/gmock.h>

#include <random>

#include "base/files.hpp"
#include "gpu/devices.hpp"
#include "lessons/setup_file.hpp"
#include "ui/model/session.hpp"

namespace warpscope::testing {
namespace {

class Runs : public ::testing::Test {
 protected:
  /// Each launch makes `out` twice `in`, plus `add`.
  Runs() {
    setup.source.file = lessons::real_path(folder.write("twice.cu",
                                                        "__global__ void twice(float* in, float* out, float add) {\n"
                                                        "  out[threadIdx.x] = 2 * in[threadIdx.x] + add;\n}\n"));
    setup.launch = {{"grid.x", "1"}, {"block.x", "32"}};
    setup.arguments = {{"in", "f32[32]:ones"}, {"out", "f32[32]"}, {"add", "0"}};
    setup.feedback = {{"in", "out"}};
  }

  TemporaryFolder folder;
  lessons::Setup setup;
  std::unique_ptr<render::Context> context = render::make_headless_context();
  ui::Session session{{}, {}, context->share(), [] {}};
};

TEST_F(Runs, FeedbackGivesTheSameWhateverCameBefore) {
  session.start({setup});
  std::mt19937 random(4);
  for (int round = 0; round < 40; ++round) {
    const auto launches = 1 + random() % 12;
    const int add = round / 10;
    session.setup.set("launches", std::to_string(launches));
    session.setup.set("add", std::to_string(add));
    session.settle();
    ASSERT_EQ(session.fact("highest"), ((1 + add) << launches) - add) << launches;
  }
}

TEST_F(Runs, FeedbackIsSavedAndItsMistakesAreNamed) {
  setup.set("launches", "3");
  lessons::save_setup(setup, folder.path() / "saved.toml");
  session.start({lessons::load_setup(folder.path() / "saved.toml")});
  session.settle();
  EXPECT_EQ(session.fact("highest"), 8);

  session.setup.set("out", "f32[64]");
  session.settle();
  EXPECT_THAT(session.failure().value().message, ::testing::HasSubstr("sizes differ"));
  session.setup.feedback = {{"in", "absent"}};
  session.settle();
  EXPECT_THAT(session.failure().value().message, ::testing::HasSubstr("no buffer 'absent'"));
}

TEST_F(Runs, OnAGpuNewCodeIsFirstShownFromTheCpu) {
  if (gpu::survey().gpus.empty()) GTEST_SKIP() << gpu::survey().problem;
  session.start({setup});
  session.settle();
  // Code that no cache has seen.
  const std::uint32_t number = std::random_device()() % 1'000'000;
  session.setup.source.edits[setup.source.file] =
      fmt::format("__global__ void twice(float* in, float* out, float add) {{ out[threadIdx.x] = {}; }}", number);
  for (const auto before = session.result(); session.result() == before && !session.failure(); session.update())
    session.worker().wait_if_quick(std::chrono::seconds(10));
  EXPECT_EQ(session.fact("on_gpu"), 0);
  EXPECT_EQ(session.fact("highest"), number);
  session.settle();
  EXPECT_EQ(session.fact("on_gpu"), 1);
  EXPECT_EQ(session.fact("highest"), number);
}

}  // namespace
}  // namespace warpscope::testing
