#include <fmt/format.h>

#include "lessons/opening.hpp"
#include "lessons/progress.hpp"
#include "support/user.hpp"
#include "timeline/timing.hpp"
#include "timeline/trace_file.hpp"
#include "ui/model/settings.hpp"

namespace warpscope::testing {
namespace {

namespace fs = std::filesystem;

/// Files as the first version of each format wrote them. They are never made again.
fs::path saved(const char* name) { return data_dir() / "tests/data/saved" / name; }

using SavedFiles = User;

TEST_F(SavedFiles, ASetupOpensWithoutItsSources) {
  const lessons::Setup setup = lessons::opening_of(saved("setup_v1.toml"), {}).setup;
  Analyzer analyzer(EngineChoice::cpu);
  AnalysisRequest request = setup.request();
  const Analysis analysis = analyzer.analyze(request);
  EXPECT_EQ(analysis.device.architecture, 80U);
  EXPECT_EQ(setup.selection, (lessons::Selection{.block = 1, .warp = 1, .lane = 5}));
  EXPECT_EQ(analysis.launch.buffers.at(0).shape.count(), 40U);
  EXPECT_EQ(analysis.profile.warps, 4U);
}

TEST_F(SavedFiles, TheOtherFormatsStillOpen) {
  const timeline::Trace trace = timeline::read_trace(saved("trace_v1.json"));
  EXPECT_EQ(trace.source, timeline::Source::predicted);
  EXPECT_EQ(trace.operations.size(), 6U);
  EXPECT_EQ(lessons::load_lesson(saved("lesson_v1.toml")).title, "Which thread paints which pixel");
  EXPECT_TRUE(lessons::Progress(saved("progress_v1.toml")).has("divergence"));
  EXPECT_EQ(timeline::load_timing(saved("timing_v1.toml").string()).device.sm_count, 132U);

  folder.write("warpscope/settings.toml", read_file(saved("settings_v1.toml"), 9999));
  setenv("XDG_CONFIG_HOME", folder.path().c_str(), 1);
  const ui::Settings settings = ui::load_settings();
  unsetenv("XDG_CONFIG_HOME");
  EXPECT_EQ(settings.theme, ui::Theme::light);
  EXPECT_EQ(settings.window.width, 1400);
  EXPECT_EQ(settings.recent_files.at(1), "/course/b.toml");
}

using OthersFiles = User;

TEST_F(OthersFiles, OpeningThemRunsAndWritesNothing) {
  const std::string mark = folder.path() / "mark";
  const std::string name = "$(touch mark) `touch mark`";
  folder.write(name + "/a.cu", fmt::format(R"(#include <cstdio>
const auto at_start = fopen("{}", "w");
__global__ void k(int* p) {{ *p = N; }}
int main() {{}})",
                                           mark));
  const fs::path tool = folder.write("tool", "#!/bin/sh\ntouch " + mark);
  fs::permissions(tool, fs::perms::owner_all);
  folder.write(name + "/compile_commands.json",
               fmt::format(R"([{{"directory": ".", "file": "a.cu", "command": "{0} -ccbin {0} -DN=1 -o {1} a.cu"}}])",
                           tool.string(), mark));
  folder.write("setup.toml", fmt::format("version = 1\nsource = '{0}/a.cu'\ninclude_folders = ['{0}']\n"
                                         "defines.X = '`touch {1}`'\n[[edit]]\nfile = 'mark'\ntext = 'x'\n",
                                         name, mark));
  const ProcessResult result = warpscope({"setup.toml", "--screenshot", "a.png", "--size", "320x200"});
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_FALSE(fs::exists(mark));
}

TEST_F(OthersFiles, AValueThatWouldBeMisreadIsRefusedByLine) {
  for (const std::string line : {"größe = 1", "é = 1", "n = 3µ", "n = 3 я", "selection.block = '1'"})
    expect_refusal({folder.write("a.toml", "version = 1\n" + line), "--screenshot", "a.png"}, "a.toml:2:");
}

/// GCC 14 destroys a member twice if it came from bare braces and a later member's initialiser throws.
TEST_F(OthersFiles, ARefusalHalfWayThroughAStructIsClean) {
  folder.write("a.toml", "version = 1\ndefines.PAD = 1\nlaunch.blok = [32, 8]\n");
  expect_refusal({"a.toml", "--screenshot", "a.png"}, "a.toml:3:");
  expect_refusal({"explain", saved("trace_v1.json"), "--what-if", "nope"}, "--what-if takes");
  expect_refusal({"streams", "--predict", saved("timing_v1.toml"), "--what-if", "nope"}, "--what-if takes");
}

TEST_F(OthersFiles, AKernelCannotReachTheProcess) {
  folder.write("a.cu", R"(__global__ void k(unsigned long long address, int* out) {
  volatile int* wild = (int*)address + threadIdx.x;
  *out = *wild + atomicAdd((int*)wild, 1);
  *wild = 7;
})");
  std::array<int, 32> ours{};
  ours.fill(5);
  const std::string address = std::to_string(reinterpret_cast<std::uintptr_t>(ours.data()));
  Analyzer analyzer(EngineChoice::cpu);
  const Analysis analysis = analyzer.analyze(
      {.source = {.file = folder.path() / "a.cu"}, .launch = {Dim3{1}, Dim3{32}, 0, {{"address", address}}}});
  EXPECT_EQ(analysis.profile.findings.at(0).kind, FindingKind::out_of_bounds);
  EXPECT_THAT(ours, ::testing::Each(5));
  int seen = -1;
  analyzer.engine().read(0, 0, std::as_writable_bytes(std::span(&seen, 1)));
  EXPECT_EQ(seen, 0);
}

}  // namespace
}  // namespace warpscope::testing
