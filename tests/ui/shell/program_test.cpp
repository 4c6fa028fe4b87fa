#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "lessons/setup_file.hpp"
#include "support/message.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/model/program_text.hpp"
#include "ui/support/windowless.hpp"

namespace warpscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ui::ProgramOutput;

std::string shown_for(std::string_view bytes) {
  ProgramOutput output;
  output.append(bytes);
  return output.text();
}

TEST(ProgramOutput, ShowsWhatATerminalWould) {
  EXPECT_EQ(shown_for("one\r\n\ntwo"), "one\n\ntwo\n");
  EXPECT_EQ(shown_for("10%\r50%\r100%\n"), "100%\n");
  EXPECT_EQ(shown_for("\x1b[1;32mPASSED\x1b[0m\a\tin 3 s\n"), "PASSED  in 3 s\n");
  EXPECT_EQ(shown_for(std::string(399, 'x') + "中文"), std::string(399, 'x') + "中\n文\n");
}

TEST(ProgramOutput, HowTheBytesArriveDoesNotMatter) {
  std::mt19937 random(1);
  std::string bytes;
  for (int i = 0; i < 20'000; ++i) bytes += "ab \n\r\t\x1b[m\xe4\xb8"[random() % 11];
  ProgramOutput output;
  for (std::size_t at = 0, size = 0; at < bytes.size(); at += size)
    output.append(bytes.substr(at, size = random() % 9));
  EXPECT_EQ(output.text(), shown_for(bytes));
}

TEST(ProgramOutput, KeepsTheFirstAndLastLinesAndCountsTheRest) {
  ProgramOutput output;
  for (int i = 0; i < 100'000; ++i) output.append(fmt::format("{}\n", i));
  EXPECT_EQ(output.lines(), 100'000);
  ASSERT_EQ(output.rows(), 10'001);
  EXPECT_EQ(output.row(999), "999");
  EXPECT_EQ(output.row(1000), "… 90,000 lines left out …");
  EXPECT_EQ(output.row(1001), "91000");
  EXPECT_EQ(output.row(10'000), "99999");
}

TEST(ProgramOutput, GivesLessonsItsWordsAndNumbers) {
  ProgramOutput output;
  output.append("Host timer: 7 ms\nhost timer = -1.5e2 ms\nHost timer done\n");
  EXPECT_EQ(output.lines_with("host_timer"), 3);
  EXPECT_EQ(output.number_after("host_timer"), -150);
  EXPECT_EQ(output.number_after("events"), std::nullopt);
}

TEST(ProgramText, ArgumentsArePartedAsAShellWouldAndNothingIsExpanded) {
  EXPECT_THAT(ui::split_arguments(R"(  -n=3 "a b"'c' '' \"x\ y "\"\n" $HOME *;)"),
              ElementsAre("-n=3", "a bc", "", "\"x y", "\"\\n", "$HOME", "*;"));
  EXPECT_THAT([] { ui::split_arguments("it's"); }, refuses_with("never closed"));
}

TEST(ProgramText, OnlyAFunctionCalledMainCounts) {
  EXPECT_EQ(ui::line_of_main("// int main()\nint domain(int main);\nchar* s = \"main()\";"), std::nullopt);
  EXPECT_EQ(ui::line_of_main("/* */\nint\nmain (void) {}"), 3);
}

constexpr const char* unruly = R"(#include <cstdio>
#include <cstdlib>
__global__ void touch(double* items) { items[threadIdx.x] += 1; }
__global__ void spin(volatile int* flag) { while (*flag == 0) {} }
int main(int argc, char** argv) {
  fclose(fopen("ran", "w"));
  int* flag;
  cudaMalloc(&flag, 4);
  cudaMemset(flag, 0, 4);
  cudaDeviceSynchronize();
  printf("begun\n");
  const char mode = argc > 1 ? argv[1][0] : 0;
  if (mode == 'c') *(volatile int*)0 = 1;
  if (mode == 'k') spin<<<1, 1>>>(flag), cudaDeviceSynchronize();
  while (mode == 'l') __asm__ volatile("");
  while (mode == 'p') puts("again");
  if (mode == 'm') return cudaMalloc(&flag, 1ull << 44) == cudaErrorMemoryAllocation ? 7 : 1;
  int devices;
  cudaGetDeviceCount(&devices);
  printf("devices: %d\n", devices);
  cudaFree(flag);
  if (double* large; mode == 'b' && cudaMalloc(&large, 257 << 20) == cudaSuccess) touch<<<1, 3>>>(large);
  cudaDeviceSynchronize();
})";

class Program : public ::testing::Test {
 protected:
  Program() { ui.open_source(unruly); }

  void run(const std::string& arguments = "") {
    ui.session.setup.program.arguments = arguments;
    ui.session.run_program();
  }
  void wait_for_lines(std::uint64_t lines) {
    const auto limit = ui::Clock::now() + std::chrono::minutes(3);
    for (; program.output().lines() < lines && program.busy() && ui::Clock::now() < limit; ui.frame())
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    ASSERT_GE(program.output().lines(), lines);
  }
  std::string status() {
    ui.headline(ui::View::timeline);
    return ui.gui.words().at("program status");
  }

  Windowless ui;
  ui::ProgramRunner& program = ui.session.program();
};

TEST_F(Program, OnlyRunRunsItAndThenWithTheUnsavedEdits) {
  const std::filesystem::path folder = ui.source_file().parent_path();
  ui.session.setup.view = ui::View::timeline;
  ui.click("subject/Program");
  ui.set("program.devices", "3");
  lessons::save_setup(ui.session.setup, folder / "saved.toml");
  ui.shell.open(folder / "saved.toml");
  EXPECT_THAT(status(), HasSubstr("F5"));
  EXPECT_TRUE(ui.session.shows_program());
  EXPECT_FALSE(exists(folder / "ran"));

  auto& edits = ui.session.setup.source.edits;
  std::string text = unruly;
  edits[ui.source_file()] = text.replace(text.find("begun"), 5, "edited");
  ui.click("Run##program");
  EXPECT_EQ(program.output().text(), "edited\ndevices: 3\n");
  EXPECT_EQ(status(), "Exit status 0");
  EXPECT_EQ(ui.session.fact("output.devices"), 3);
  EXPECT_TRUE(exists(folder / "ran"));

  edits[ui.source_file()] = text.replace(text.find("int devices;"), 3, "oops");
  EXPECT_EQ(status(), "Changed since the last run");
  run();
  EXPECT_EQ(status(), "Does not compile");
  EXPECT_THAT(ui.gui.words().at("remark/18"), HasSubstr("oops"));
}

TEST_F(Program, OnlyCudaSourceCanBeRun) {
  const std::filesystem::path header = ui.source_file().replace_extension(".cuh");
  copy_file(ui.source_file(), header);
  ui.shell.open(header);
  EXPECT_THAT([&] { run(); }, refuses_with("a .cu file"));
}

TEST_F(Program, ALaunchBeyondTheBudgetOpensByRunningAgain) {
  run("big");
  ui.session.settle();
  const std::uint32_t launch = program.last()->launches().at(0);
  EXPECT_THAT(program.invitation(launch), HasSubstr("run the program again"));
  ui.click("launch/0");
  ASSERT_NE(ui.session.result(), nullptr);
  EXPECT_EQ(ui.result().launch().buffers.at(0).contents->size(), 257 << 20);
  EXPECT_EQ(ui.result().launch().block, Dim3{3});
  EXPECT_FALSE(program.busy());
}

TEST_F(Program, WhateverItDoesTheWindowGoesOn) {
  run("crash");
  EXPECT_EQ(status(), fmt::format("Segmentation fault (status {})", 128 + SIGSEGV));
  EXPECT_EQ(program.output().row(0), "begun");
  run("memory");
  EXPECT_THAT(status(), HasSubstr("Exit status 7"));

  for (const auto& [endless, lines] : {std::pair{"loop", 1}, {"kernel", 1}, {"print", 50'000}}) {
    run(endless);
    wait_for_lines(lines);
    ui.click("Stop##program");
    EXPECT_EQ(status(), "Stopped") << endless;
    EXPECT_LE(program.output().rows(), ProgramOutput::first_lines + ProgramOutput::last_lines + 1);
    // On a GPU, records that were still in the program are lost with it.
    EXPECT_TRUE(program.last()->used_gpu() || !program.last()->recording().trace.operations.empty()) << endless;
  }

  run("loop");
  wait_for_lines(1);
  ui.open_lesson("bank-conflicts");
  EXPECT_FALSE(program.busy());
  EXPECT_EQ(program.output().rows(), 0);
}

}  // namespace
}  // namespace warpscope::testing
