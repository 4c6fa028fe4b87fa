#include <gmock/gmock.h>

#include "base/paths.hpp"
#include "lessons/setup_file.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/support/drag.hpp"
#include "ui/window/window_fixture.hpp"

namespace warpscope::testing {
namespace {

using ui::View;

TEST_F(InWindow, JourneyRunAProgramAndOpenOneOfItsLaunches) {
  copy_file(data_dir() / "tests/data/programs/strided.cu", "strided.cu");
  RealWindow window(start_with_file("strided.cu"));
  ui::Session& session = window.session();
  const ui::ProgramRunner& program = session.program();
  EXPECT_EQ(program.last(), nullptr) << "opening runs no host code";

  constexpr int n = 16384;
  window.type_into("program arguments", std::to_string(n));
  window.click("Run##program");
  ASSERT_NE(program.last(), nullptr) << window.shown("program status");
  EXPECT_EQ(session.setup.view, View::timeline);
  EXPECT_EQ(program.output().text(), "Elements: 16384\nLast marked: 4095\n");
  EXPECT_EQ(window.shown("program status"), "Exit status 0, 1 finding");
  EXPECT_EQ(window.shown("remark/19"), "leak");
  EXPECT_THAT(engine_status(session), ::testing::EndsWith(program.last()->used_gpu() ? "measured" : "predicted"));

  // A copy, two launches and a copy. On a GPU the second launch is a sliver until the timeline is zoomed.
  ASSERT_THAT(program.last()->launches(), ::testing::ElementsAre(1, 2));
  window.hover("timeline");
  for (const char* key : {"period", "period", "period", "f"}) window.key(key);
  window.click("operation/2");
  ASSERT_EQ(session.setup.view, View::grid);
  ASSERT_NE(session.result(), nullptr);
  EXPECT_EQ(session.result()->launch().grid, Dim3{16});
  EXPECT_EQ(session.result()->launch().block, Dim3{128});

  // Each of n / 8 threads loads from a sector of its own; the first quarter find a mark, and store likewise.
  window.click("details/Counts");
  EXPECT_EQ(window.shown("count/global_load_requests"), "64");
  EXPECT_EQ(window.shown("count/global_load_sectors"), "2,048");
  EXPECT_EQ(window.shown("count/global_store_requests"), "16");
  EXPECT_EQ(window.shown("count/global_store_sectors"), "512");
  EXPECT_EQ(window.fact("unwritten"), n - 512);
  EXPECT_EQ(window.fact("highest"), n / 4 - 8);

  // The same 2,048 threads now reach only the marked quarter, four to a sector.
  window.type_into("stride/value", "2");
  EXPECT_EQ(window.shown("count/global_load_sectors"), "512");
  EXPECT_EQ(window.shown("count/global_store_requests"), "64");
  lessons::save_setup(session.setup, "saved.toml");
  window.click("Reset##capture");
  EXPECT_EQ(window.shown("count/global_load_sectors"), "2,048");

  window.click("view/timeline");
  window.click("launch/0");
  EXPECT_EQ(window.shown("count/global_load_sectors"), "2,048");
  EXPECT_EQ(window.shown("count/global_load_requests"), "512");

  window.app().shell().open("saved.toml");
  window.rest();
  EXPECT_EQ(program.last(), nullptr);
  EXPECT_EQ(window.fact("global_store_requests"), 64);
  EXPECT_EQ(window.fact("highest"), n / 4 - 2);
}

TEST_F(InWindow, ADroppedProgramOpensAndWaitsForItsKey) {
  write_file_atomically(
      "my ü.cu", "#include <cstdio>\n__global__ void k(int* out) { *out = 1; }\nint main() { puts(\"ran\"); }\n");
  RealWindow window(start_with_lesson("bank-conflicts"));
  ASSERT_TRUE(drop_on(window.app().window(), "file://" + std::filesystem::current_path().string() + "/my%20%C3%BC.cu",
                      [&] { window.app().pump(); }));
  window.rest();
  ASSERT_NE(window.session().result(), nullptr);
  EXPECT_EQ(window.session().result()->analysis.signature.name, "k");
  EXPECT_EQ(window.session().program().output().text(), "");
  window.key("F5");
  EXPECT_EQ(window.session().program().output().text(), "ran\n");
}

}  // namespace
}  // namespace warpscope::testing
