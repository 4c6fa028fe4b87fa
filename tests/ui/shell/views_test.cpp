#include <gmock/gmock.h>

#include "gpu/devices.hpp"
#include "ui/support/windowless.hpp"

namespace warpscope::testing {
namespace {

using ::testing::HasSubstr;
using ui::View;

/// Every view with every tab of the details, the pointer on the picture, pinned and not.
void visit_everything(Windowless& ui) {
  for (const bool pinned : {false, true}) {
    if (pinned) ui.session.toggle_pin();
    for (const View view : magic_enum::enum_values<View>()) {
      if (view == View::timeline) continue;
      SCOPED_TRACE(magic_enum::enum_name(view));
      const std::string sentence = ui.headline(view);
      EXPECT_TRUE(!sentence.empty() || ui.gui.words().contains("empty state"));
      for (const auto& [name, place] : std::map(ui.gui.marks())) {
        if (name.starts_with("details/")) ui.click(name);
      }
      const ImVec2 middle = ui.gui.marks().at("stage").center();
      ImGui::GetIO().AddMousePosEvent(middle.x + 40, middle.y);
      ui.frame();
      ui.frame();
    }
  }
  ui.session.toggle_pin();
  ui.picture();
  EXPECT_EQ(glGetError(), GL_NO_ERROR);
}

TEST(Views, SayWhenAnErrorLeftThePictureUnfinished) {
  Windowless ui;
  ui.open_lesson("error-checking");
  EXPECT_THAT(ui.headline(View::grid), ::testing::StartsWith("An error stopped the run"));
  ui.open_lesson("debug-bounds");
  EXPECT_THAT(ui.headline(View::grid), ::testing::EndsWith("But see the error under Findings."));
}

TEST(Views, AKernelThatDoesNothingStillExplainsItself) {
  Windowless ui;
  ui.open_source("__global__ void nothing() {}");
  ASSERT_TRUE(ui.session.result());
  visit_everything(ui);
  EXPECT_THAT(ui.headline(View::banks), HasSubstr("no shared-memory request"));
}

TEST(Views, FailuresAreShownWithAndWithoutAnEarlierPicture) {
  Windowless ui;
  for (const char* source : {"", "__global__ void k() { nonsense; }"}) {
    ui.open_source(source);
    ASSERT_TRUE(ui.session.failure()) << source;
    visit_everything(ui);
  }
  ui.open_lesson("bank-conflicts");
  ui.set("block.y", "64");
  visit_everything(ui);
  EXPECT_THAT(ui.headline(View::banks), HasSubstr("1024"));
  EXPECT_EQ(ui.result().launch().block, (Dim3{32, 8}));
}

TEST(Views, FaultsLeadToTheirPlace) {
  Windowless ui;
  ui.open_source(R"(__global__ void k(float* out, float* stray) {
    __shared__ float s[32];
    s[threadIdx.x * 3] = 1;
    stray = (float*)12345678;
    out[blockIdx.x * 64 + threadIdx.x] = s[0] + stray[threadIdx.x * 1000];
  })",
                 {{"grid", "3"}, {"block", "64"}, {"out", "f32[150]"}});
  ASSERT_TRUE(ui.result().has_errors());
  visit_everything(ui);
  for (const Finding& finding : std::vector(ui.result().profile().findings)) {
    ui.session.select_finding(finding);
    ui.headline(ui.session.setup.view);
    EXPECT_EQ(ui.result().log().block, finding.block);
  }
}

TEST(Views, LaunchesShowsTheTreeAndLeadsToWhoLaunched) {
  Windowless ui;
  ui.open_source(R"(__global__ void k(int* out, int depth) {
    out[depth] = 1;
    if (depth < 3 && threadIdx.x % 2 == 1)
      k<<<1, 4>>>(out, depth + 1);
  })",
                 {{"grid", "1"}, {"block", "4"}, {"out", "i32[3]"}, {"depth", "0"}});
  EXPECT_THAT(ui.headline(View::launches), HasSubstr("14 launches, 3 levels deep"));
  ui.click("launch/9");  // The first child of thread 3's child.
  EXPECT_EQ(ui.session.setup.selection.lane, 3U);
  EXPECT_EQ(ui.session.setup.selection.line->line, 4U);
  visit_everything(ui);
  ui.session.select_finding(ui.result().profile().findings.at(0));
  EXPECT_EQ(ui.session.setup.view, View::launches);
}

TEST(Views, AThreadsLaunchesAreToldInWords) {
  Windowless ui;
  ui.open_lesson("child-launches");
  ui.headline(View::launches);
  // A square of 64 is split into four of 32, and each of those into four of 16.
  EXPECT_EQ(ui.gui.words().at("launched"),
            "Line 11: it launches refine<<<(2, 2), 64>>>, which leads to 4 more launches.");
}

TEST(Views, AHeadlineSaysWhatMattersMostInThePicture) {
  Windowless ui;
  for (const auto& [lesson, words] :
       {std::pair{"indexing-3d", "4 blocks of 2 threads reach only 8 of its 12 slices"},
        {"partial-warps", "no thread for 24 of its 32 lanes"},
        {"half-atomics", "Atomics update all 64 elements of counters, each up to 4,096 times"},
        {"private-bins", "32 lanes update only 8 words"},
        {"histogram", "are written more than once"}}) {
    ui.open_lesson(lesson);
    EXPECT_THAT(ui.headline(ui.session.setup.view), HasSubstr(words));
  }
}

TEST(Views, LocalMemoryIsCountedFromItsStart) {
  Windowless ui;
  ui.open_lesson("local-memory");
  EXPECT_EQ(ui::lane_access(ui.result(), ui.session.focus().value(), 0).place, "local+0");
}

TEST(Views, ALessonSaysWhenItLeavesTheGpuAlone) {
  Windowless ui;
  ui.open_lesson("check-calls");
  ui.frame();
  ui.frame();
  EXPECT_EQ(ui.gui.words().contains("where it runs"), !gpu::survey().gpus.empty());
}

TEST(Views, AHugeLaunchCostsNoMoreToDraw) {
  Windowless ui;
  const auto most_vertices = [&] {
    int most = 0;
    for (const View view : {View::grid, View::divergence, View::banks, View::memory, View::occupancy}) {
      ui.headline(view);
      ui.picture();
      most = std::max(most, ImGui::GetDrawData()->TotalVtxCount);
    }
    return most;
  };
  ui.open_lesson("bank-conflicts", {{"n", "4096"}, {"block.y", "32"}});
  EXPECT_EQ(ui.session.fact("threads"), 1 << 24);
  EXPECT_LT(most_vertices(), 60'000);
  ui.open_lesson("divergence", {{"rounds", "100000"}, {"grid.x", "1"}, {"group", "1"}});
  EXPECT_TRUE(ui.result().log().truncated);
  EXPECT_LT(most_vertices(), 60'000);
  visit_everything(ui);
}

TEST(Views, EverythingFitsTheSmallestWindowAtTheLargestText) {
  Windowless ui({}, {800, 500});
  ui.settings.zoom = 2;
  ui.open_lesson("bank-conflicts");
  visit_everything(ui);
}

TEST(Views, BanksTellsConflictsBroadcastsAndPhasesApart) {
  Windowless ui;
  const auto sentence = [&](const char* type, int stride) {
    ui.open_source(fmt::format(R"(__global__ void k({0}* out, int stride) {{
      __shared__ {0} s[256];
      for (int i = threadIdx.x; i < 256; i += 32) s[i] = out[i];
      __syncthreads();
      out[threadIdx.x] = s[threadIdx.x * stride];
    }})",
                               type),
                   {{"grid", "1"}, {"block", "32"}, {"out", "f32[1024]"}, {"stride", std::to_string(stride)}});
    ui.session.select_line({ui.result().instruction_at(0).source.file, 5});
    return ui.headline(View::banks);
  };
  EXPECT_THAT(sentence("float", 4), HasSubstr("4 lanes hit bank 0, so this load takes 4 passes instead of 1"));
  EXPECT_THAT(sentence("float", 0), HasSubstr("32 lanes share 1 address"));
  EXPECT_THAT(sentence("float", 3), HasSubstr("each of 32 lanes has a bank to itself"));
  EXPECT_THAT(sentence("float4", 1), HasSubstr("needs 4 passes, one for each phase"));
}

TEST(Views, MemoryShowsSectorsConstantsAndLocalMemory) {
  Windowless ui;
  ui.open_source(R"(__constant__ float table[32];
    __global__ void k(float* out, const int* pick, int stride) {
      float own[64];
      for (int i = 0; i < 64; ++i) own[i] = i * stride;
      float sum = table[threadIdx.x % 8];
      sum += own[pick[0] % 64];
      out[threadIdx.x * stride + 1] = sum;
    })",
                 {{"grid", "1"}, {"block", "32"}, {"out", "f32[2048]"}, {"pick", "i32[1]"}, {"stride", "1"}});
  const auto sentence = [&](std::uint32_t line) {
    ui.session.select_line({ui.result().instruction_at(0).source.file, line});
    return ui.headline(View::memory);
  };
  EXPECT_THAT(sentence(7),
              HasSubstr("5 sectors in 2 cache lines where 4 sectors would do, moving 160 bytes to use 128"));
  EXPECT_THAT(sentence(5), HasSubstr("8 different constants"));
  EXPECT_THAT(sentence(4), HasSubstr("local memory"));
  ui.set("stride", "32");
  EXPECT_THAT(sentence(7), HasSubstr("32 sectors in 32 cache lines"));
}

TEST(Views, DivergenceAgreesWithTheEnginesCount) {
  Windowless ui;
  ui.open_source(R"(__global__ void k(float* out) {
    float v = out[threadIdx.x];
    #pragma unroll 1
    for (int i = 0; i <= threadIdx.x % 5; ++i) v = __sinf(v);
    out[threadIdx.x] = threadIdx.x % 2 ? v : -1;
  })",
                 {{"grid", "1"}, {"block", "80"}});
  EXPECT_THAT(ui.headline(View::divergence), HasSubstr("7 lanes leave the loop and wait for the other 25"));
  EXPECT_EQ(std::ranges::count(ui.result().notes, true, &ui::StepNote::splits), ui.result().totals.divergent_branches);
  const std::vector<ui::BranchLine> lines = ui::branch_lines(ui.result(), 0);
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[0].trips, std::pair(1U, 5U));
  EXPECT_EQ(lines[0].form, ui::BranchLine::Form::jump);
  EXPECT_EQ(lines[1].form, ui::BranchLine::Form::removed);
}

TEST(Views, SteppingReplaysSharedMemoryBothWays) {
  Windowless ui;
  ui.open_lesson("bank-conflicts");
  ui.headline(View::banks);
  ui.session.select_step(0);
  const auto written = [&] {
    return std::ranges::count(ui::shared_memory_after(ui.result(), *ui.session.focus()).known, true);
  };
  EXPECT_EQ(written(), 128);
  ui.click("forward");
  ui.click("forward");
  EXPECT_EQ(written(), 3 * 128);
  // Warp 0's third row is row 16, and the input counts up along rows of 128.
  const ui::LaneAccess access = ui::lane_access(ui.result(), *ui.session.focus(), 5);
  EXPECT_EQ(access.place, "tile[16][5]");
  EXPECT_EQ(access.value, std::to_string(16 * 128 + 5));
  ui.click("back");
  EXPECT_EQ(written(), 2 * 128);
}

TEST(Views, ConstantsAndTemplateArgumentsAreSliders) {
  Windowless ui({}, {1280, 1000});
  const std::string source =
      "#define SHIFT 0\ntemplate <int Stride> __global__ void k(float* out) { out[threadIdx.x * Stride + SHIFT] = 1; "
      "}\n";
  ui.open_source(source, {{"kernel", "k<1>"}, {"grid", "1"}, {"block", "32"}, {"out", "f32[2048]"}});
  EXPECT_EQ(ui.result().totals.global_store_sectors, 4U);
  ui.click("Stride##template");  // The middle of 0 to 32.
  EXPECT_EQ(ui.session.setup.source.kernel, "k<16>");
  EXPECT_EQ(ui.result().totals.global_store_sectors, 32U);
  ui.click("SHIFT");
  EXPECT_EQ(ui::lane_access(ui.result(), *ui.session.focus(), 0).place, "out[16]");
  EXPECT_EQ(read_file(ui.source_file(), 1 << 20), source);
}

}  // namespace
}  // namespace warpscope::testing
