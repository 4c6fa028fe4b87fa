#include <gif_lib.h>
#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "support/message.hpp"
#include "ui/kit/timeline_panel.hpp"
#include "ui/kit/widgets.hpp"
#include "ui/timeline/frame_recorder.hpp"
#include "ui/timeline/timeline_worker.hpp"

namespace warpscope::ui {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Timeline : public ::testing::Test {
 protected:
  void frame() {
    ImGui::GetIO().DisplaySize = {1280, 720};
    panel->update();
    gui.begin_frame();
    fill_display([&] {
      const auto child = [](const char* name, ImVec2 at, ImVec2 size, auto draw) {
        ImGui::SetCursorPos(at);
        if (ImGui::BeginChild(name, size)) draw();
        ImGui::EndChild();
      };
      child("controls", {0, 0}, {280, 720}, [&] { panel->draw_controls(); });
      child("picture", {300, 0}, {960, 480}, [&] { panel->draw_picture(); });
      child("details", {300, 500}, {960, 210}, [&] { panel->draw_details(); });
    });
    gui.end_frame();
  }

  void settle() {
    for (frame(); panel->busy(); frame()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    frame();
  }

  void click(const std::string& mark, ImVec2 place = {0.5F, 0.5F}) {
    const Rect rect = gui.marks().at(mark);
    const ImVec2 at = rect.min + rect.size() * place;
    ImGui::GetIO().AddMousePosEvent(at.x, at.y);
    for (const bool down : {true, false}) {
      frame();
      ImGui::GetIO().AddMouseButtonEvent(0, down);
    }
    settle();
  }

  std::string svg() {
    panel->save_figure(folder.path() / "figure.svg", {});
    return read_file(folder.path() / "figure.svg", 1 << 24);
  }

  TemporaryFolder folder;
  Gui gui{Theme::dark, 1, Gui::Output::none};
  std::unique_ptr<TimelinePanel> panel = make_timeline_panel({});
};

TEST_F(Timeline, ASliderRunsTheExperimentAgain) {
  settle();
  const double overlapped_ms = panel->facts().at("total_ms");
  EXPECT_EQ(panel->facts().at("operations"), 12);
  click("Streams", {0, 0.5F});
  EXPECT_EQ(panel->parameters().at("streams"), "1");
  EXPECT_EQ(panel->facts().at("operations"), 3);
  EXPECT_GT(panel->facts().at("total_ms"), 1.2 * overlapped_ms);
  EXPECT_GT(panel->facts().at("same_stream_ms"), 0);
}

TEST_F(Timeline, RunsTheOpenKernelAndFollowsItsGrid) {
  const auto file = folder.write("fill.cu", "__global__ void fill(float* out) { atomicAdd(out + threadIdx.x, 1.0f); }");
  panel->offer_kernel({.file = file}, {.grid = Dim3{64}, .block = Dim3{32}, .arguments = {{"out", "f32[32]"}}});
  panel->show_experiment({{"work", "open-kernel"}, {"mib", "0"}}, {});
  settle();
  ASSERT_EQ(panel->error(), std::nullopt);
  EXPECT_EQ(panel->facts().at("operations"), 4);
  EXPECT_THAT(svg(), HasSubstr("64 blocks of 32 threads"));
  EXPECT_THAT(svg(), HasSubstr(panel->facts().at("measured") == 1 ? "Alone, fill took" : "a rough estimate"));
  click("Grid x", {0, 0.5F});
  EXPECT_THAT(svg(), HasSubstr("grid=1,1,1"));
  click("Block x", {1, 0.5F});  // Past the end of the buffer, so it must not run without probes.
  EXPECT_THAT(panel->error().value_or(""), HasSubstr("while it has an error"));
}

TEST_F(Timeline, SelectingACauseAddsItsWhatIf) {
  panel->open_trace(data_dir() / "tests/data/traces/torch_pageable.json");
  settle();
  EXPECT_THAT(panel->status(), HasSubstr("measured"));
  EXPECT_THAT(svg(), Not(HasSubstr("Without pageable-memory")));
  click("cause/pageable-memory");
  EXPECT_THAT(svg(), HasSubstr("Without pageable-memory: predicted"));
}

TEST_F(Timeline, TheWheelZoomsAndFitUndoesIt) {
  panel->open_trace(data_dir() / "tests/data/traces/torch_pageable.json");
  settle();
  click("timeline", {0.1F, 0.01F});
  ImGui::GetIO().AddMouseWheelEvent(0, 10);
  settle();
  EXPECT_THAT(svg(), Not(HasSubstr(">30 ms<")));
  click("Fit");
  EXPECT_THAT(svg(), HasSubstr(">30 ms<"));
}

TEST_F(Timeline, BadSettingsAndFilesGiveAMessage) {
  EXPECT_THAT([&] { panel->show_experiment({{"streams", "many"}}, {}); }, testing::refuses_with("whole number"));
  panel->open_trace(folder.write("cut.json", R"({"traceEvents": [{)"));
  settle();
  EXPECT_THAT(panel->error().value_or(""), HasSubstr("truncated"));
  EXPECT_THAT([&] { svg(); }, testing::refuses_with("truncated"));
}

TEST_F(Timeline, SurvivesRandomInput) {
  panel->show_experiment({{"host-memory", "pageable"}, {"mib", "4"}}, {});
  settle();
  std::mt19937 random(6);
  ImGuiIO& io = ImGui::GetIO();
  constexpr std::array keys{ImGuiKey_W, ImGuiKey_A,     ImGuiKey_S,      ImGuiKey_D,
                            ImGuiKey_F, ImGuiKey_Comma, ImGuiKey_Period, ImGuiKey_Escape};
  for (int round = 0; round < 2000; ++round) {
    switch (random() % 4) {
      case 0: io.AddMousePosEvent(300 + random() % 960, random() % 720); break;
      case 1: io.AddMouseButtonEvent(random() % 2, random() % 2 == 0); break;
      case 2: io.AddMouseWheelEvent(0, static_cast<float>(random() % 41) - 20); break;
      default: io.AddKeyEvent(keys.at(random() % keys.size()), random() % 2 == 0);
    }
    frame();
  }
  settle();
  EXPECT_EQ(panel->error(), std::nullopt);
  EXPECT_THAT(svg(), Not(HasSubstr("nan")));
}

TEST(FrameRecorder, SavesNumberedFramesAndAnAnimationWithoutOverwriting) {
  const TemporaryFolder folder;
  const PictureStyle style{.size = {640, 360}, .theme = Theme::light};
  FrameRecorder recorder(folder.path(), style);
  for (const int streams : {1, 2, 3})
    recorder.add({.sheets = TimelineMaker().make({{.run = {.experiment = {.streams = streams}, .predict = "h100"}}})});
  for (; recorder.busy(); recorder.work()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_NE(read_file(recorder.folder() / "frame-001.png", 1 << 20),
            read_file(recorder.folder() / "frame-003.png", 1 << 20));
  EXPECT_NE(FrameRecorder(folder.path(), style).folder(), recorder.folder());

  GifFileType* gif = DGifOpenFileName((recorder.folder() / "animation.gif").c_str(), nullptr);
  ASSERT_NE(gif, nullptr);
  ASSERT_EQ(DGifSlurp(gif), GIF_OK);
  EXPECT_EQ(gif->ImageCount, 3);
  EXPECT_EQ(gif->SavedImages[0].ImageDesc.ColorMap->Colors[gif->SavedImages[0].RasterBits[0]].Red, 255);
  DGifCloseFile(gif, nullptr);
}

}  // namespace
}  // namespace warpscope::ui
