#include <gmock/gmock.h>

#include "base/paths.hpp"
#include "ui/window/window_fixture.hpp"

namespace warpscope::testing {
namespace {

using ::testing::HasSubstr;
using ui::View;

std::string source_line(RealWindow& window, const std::string& file, std::uint32_t line) {
  std::istringstream text(
      window.session().documents().text(lessons::real_path(file), window.session().setup.source.edits));
  std::string words;
  while (line-- > 0) std::getline(text, words);
  return words;
}

TEST_F(InWindow, JourneyFindAndFixTheBankConflictOfATranspose) {
  const std::string original =
      "__global__ void transpose(const float* in, float* out, int n) {\r\n"
      "  __shared__ float tile[32][32];\r\n"
      "  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;\r\n"
      "  tile[y][x] = in[(top + y) * n + left + x];\r\n"
      "  __syncthreads();\r\n"
      "  out[(left + y) * n + top + x] = tile[x][y];\r\n"
      "}\r\n";
  write_file_atomically("transpose.cu", original);
  RealWindow window(start_with_file("transpose.cu", {.launch = {Dim3{2, 2}, Dim3{32, 32}, 0, {{"n", "64"}}}}));
  constexpr int warps = 4 * 32;
  EXPECT_EQ(window.fact("shared_wavefronts"), warps * (1 + 32));

  window.click("details/Findings 1");
  window.click("finding/0");
  ui::Session& session = window.session();
  EXPECT_EQ(session.setup.view, View::banks);
  EXPECT_EQ(session.result()->instruction_at(*session.focus()).source.line, 6U);
  EXPECT_THAT(window.headline(), HasSubstr("Line 6: 32 lanes hit bank 0, so this load takes 32 passes instead of 1"));

  window.click("details/Selection");
  window.click("Try paddings");
  window.click("Apply padding");
  EXPECT_EQ(window.fact("shared_wavefronts"), warps * 2);
  EXPECT_EQ(source_line(window, "transpose.cu", 2), "  __shared__ float tile[32][32 + 1];");
  EXPECT_EQ(read_file("transpose.cu", 1 << 20), original) << "the file changes only when it is saved";

  window.click("Save");
  std::string expected = original;
  EXPECT_EQ(read_file("transpose.cu", 1 << 20), expected.replace(expected.find("[32];"), 4, "[32 + 1]"));
  EXPECT_FALSE(session.has_unsaved_work());
}

TEST_F(InWindow, JourneyFindWhyAnImageHasAnUnwrittenStripe) {
  write_file_atomically("paint.cu", R"(__global__ void paint(float* image, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) image[y * width + x] = x + y;
})");
  // 100 / 16 rounds down to 6.
  RealWindow window(start_with_file(
      "paint.cu",
      {.launch = {Dim3{6, 3}, Dim3{16, 16}, 0, {{"image", "f32[4800]"}, {"width", "100"}, {"height", "48"}}}}));
  EXPECT_EQ(window.fact("unwritten"), 4 * 48);
  EXPECT_THAT(window.headline(), HasSubstr("6 blocks of 16 threads reach only 96 of its 100 columns"));

  // The last written column, in row 20: thread (15, 4) of block (5, 1).
  window.click("buffer", {95.5F / 100, 20.5F / 48});
  const ui::Selection& selection = window.session().setup.selection;
  EXPECT_EQ(selection.block, 5 + 1 * 6);
  EXPECT_EQ(*selection.warp * 32 + *selection.lane, 15 + 4 * 16);

  window.click("fit grid to data");
  EXPECT_EQ(window.session().result()->launch().grid, (Dim3{7, 3}));
  EXPECT_EQ(window.fact("unwritten"), 0);
  window.type_into("block x/value", "24");
  EXPECT_EQ(window.session().result()->launch().grid, (Dim3{5, 3}));
  EXPECT_THAT(window.headline(), HasSubstr("written exactly once; 960 threads lie past the edge"));
}

TEST_F(InWindow, JourneyCompareTwoReductions) {
  RealWindow window(start_with_file(data_dir() / "tests/data/kernels/reduction.cu",
                                    {.source = {.kernel = "reduce_modulo"}, .launch = {Dim3{8}, Dim3{256}, 1024}}));
  window.key("2");
  window.click("Pin");
  window.click("kernel");
  window.click("kernel/reduce_halving");

  // A block of 256 has 48 divergent branches the first way, and 6 the second.
  ui::Session& session = window.session();
  EXPECT_EQ(session.pinned()->result->totals.divergent_branches, 8 * 48U);
  EXPECT_EQ(session.result()->totals.divergent_branches, 8 * 6U);
  EXPECT_EQ(window.shown("change/divergent_branches"), "−87.5%");
  EXPECT_LT(window.place("pinned").max.x, window.place("now").min.x);

  window.click("view/sweep");
  window.click("Run");
  window.click("trial/64");
  EXPECT_EQ(session.result()->launch().block, Dim3{64});
  EXPECT_EQ(session.result()->launch().grid, Dim3{32});
  EXPECT_EQ(session.sweep().list().front().timing.has_value(), session.result()->analysis.ran_on_gpu);
}

TEST_F(InWindow, ThePictureFollowsTypingAndAnotherEditor) {
  const auto kernel = [](int stride) {
    return fmt::format("__global__ void k(float* out) {{\n  out[threadIdx.x * {}] = 1;\n}}\n", stride);
  };
  write_file_atomically("k.cu", kernel(1));
  RealWindow window(start_with_file("k.cu", {.launch = {Dim3{1}, Dim3{32}, 0, {{"out", "f32[1024]"}}}}));
  EXPECT_EQ(window.fact("global_store_sectors"), 4);

  write_file_atomically("k.cu", kernel(16));
  window.rest();
  window.rest();
  EXPECT_EQ(window.fact("global_store_sectors"), 32);

  window.click("edit");
  window.xdotool(
      {"key", "ctrl+Home", "Down", "End", "Left", "Left", "Left", "Left", "Left", "Left", "BackSpace", "BackSpace"});
  window.rest();
  ASSERT_TRUE(window.session().failure());
  EXPECT_EQ(window.session().failure()->diagnostics.at(0).line, 2U);
  EXPECT_THAT(window.headline(), HasSubstr("Line 2 does not compile"));
  window.key("2");
  EXPECT_EQ(window.fact("global_store_sectors"), 8);
  EXPECT_EQ(window.session().setup.view, View::grid) << "keys are for the editor while it is active";

  window.key("Escape");
  EXPECT_EQ(source_line(window, "k.cu", 2), "  out[threadIdx.x * 2] = 1;");
  window.key("ctrl+q");
  EXPECT_FALSE(window.app().is_closed());
  window.click("Save and close");
  EXPECT_TRUE(window.app().is_closed());
  EXPECT_EQ(read_file("k.cu", 1 << 20), kernel(2));
}

}  // namespace
}  // namespace warpscope::testing
