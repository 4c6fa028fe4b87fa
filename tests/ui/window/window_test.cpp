#include <GLFW/glfw3.h>
#include <gmock/gmock.h>

#include "gpu/devices.hpp"
#include "ui/window/window_fixture.hpp"

namespace warpscope::testing {
namespace {

using ::testing::HasSubstr;

/// The lesson's image is 232 x 90, its blocks 16 x 16, and its grid slider runs from 1 to 32.
constexpr double width = 232;
constexpr double height = 90;
float at_blocks(int blocks) { return (blocks - 1) / 31.F; }

/// Hatching covers two pixels in seven.
double hatched_share(RealWindow& window) {
  return share_of(window.screen(), window.place("buffer"), ui::colors().bad) * 7 / 2;
}

TEST_F(InWindow, DraggingTheGridSliderChangesPictureAndCounts) {
  RealWindow window(start_with_lesson("indexing-2d"));
  window.hover("grid x", {at_blocks(13), 0.5F});
  window.xdotool({"mousedown", "1"});
  for (const int blocks : {4, 9, 15}) {
    window.hover("grid x", {at_blocks(blocks), 0.5F});  // The button is still down.
    const double missing = std::max(0.0, width - 16 * blocks);
    EXPECT_EQ(window.fact("warps"), blocks * 6 * 8);
    EXPECT_EQ(window.fact("global_store_requests"), blocks * height / 2) << "a warp is two rows of a block";
    EXPECT_EQ(window.fact("unwritten"), missing * height);
    EXPECT_NEAR(hatched_share(window), missing / width, 0.01);
  }
  window.xdotool({"mouseup", "1"});
  window.rest();
  EXPECT_EQ(window.session().goal_reached(), true);
  EXPECT_EQ(glGetError(), GL_NO_ERROR);
}

TEST_F(InWindow, ARefusedLaunchNamesTheLimitAndKeepsThePicture) {
  RealWindow window(start_with_lesson("indexing-2d"));
  window.drag("block x", {1});
  window.drag("block y", {1});
  ASSERT_TRUE(window.session().failure());
  EXPECT_THAT(window.session().failure()->message, HasSubstr("1024"));
  EXPECT_EQ(window.session().result()->launch().block, (Dim3{64, 16}));
  EXPECT_LT(share_of(window.screen(), window.place("buffer"), ui::colors().panel), 0.05);

  window.type_into("block y/value", "4");
  EXPECT_FALSE(window.session().failure());
  EXPECT_EQ(window.session().result()->launch().block, (Dim3{64, 4}));
}

TEST_F(InWindow, TheKeyAndTheButtonSaveScreenshotsUnderNewNames) {
  RealWindow window(start_with_lesson("divergence"));
  window.key("F12");
  window.click("Screenshot");
  for (const char* name : {"warpscope-001.png", "warpscope-002.png"}) {
    const std::string file = read_file(name, 1 << 24);
    EXPECT_EQ(file.substr(1, 3), "PNG");
    EXPECT_EQ(file.substr(16, 8), std::string("\0\0\x05\0\0\0\x02\xD0", 8)) << "1280 by 720";
  }
}

TEST_F(InWindow, AThemeFromTheCommandLineIsNotRemembered) {
  write_file_atomically("k.cu", "__global__ void k(int* out) { *out = 1; }");
  ui::Start start = start_with_file("k.cu");
  start.file = "k.cu";
  start.options.remember = true;
  start.theme = ui::Theme::light;
  RealWindow(std::move(start)).rest();
  EXPECT_EQ(ui::load_settings().recent_files.size(), 1);
  EXPECT_EQ(ui::load_settings().theme, ui::Theme::dark);
}

TEST_F(InWindow, AnIdleWindowDrawsNothingAndItsTitleNamesTheEngine) {
  RealWindow window(start_with_lesson("bank-conflicts"));
  for (int i = 0; i < 5; ++i) EXPECT_FALSE(window.app().pump());
  const std::string title = glfwGetWindowTitle(window.app().window().handle());
  if (gpu::survey().gpus.empty()) {
    EXPECT_THAT(title, HasSubstr("CPU (" + gpu::survey().problem));
  } else {
    const std::string_view vendor = reinterpret_cast<const char*>(glGetString(GL_VENDOR));
    EXPECT_THAT(title, HasSubstr(vendor.starts_with("NVIDIA") ? "interop" : "copy (OpenGL runs on"));
  }
}

}  // namespace
}  // namespace warpscope::testing
