#include <gtest/gtest.h>

#include "base/error.hpp"
#include "render/context.hpp"
#include "render/gl_objects.hpp"
#include "ui/kit/offscreen.hpp"
#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

TEST(Kit, DrawsAPictureWithNoDisplay) {
  const render::Image image = render_picture({.size = {200, 100}, .theme = Theme::light}, [] {
    ImGui::GetWindowDrawList()->AddRectFilled({20, 10}, {60, 30}, rgb(0x123456));
  });
  EXPECT_EQ(image.at(40, 20), rgb(0x123456));
  EXPECT_EQ(image.at(40, 80), palette(Theme::light).panel);
}

TEST(Kit, DrawsAPictureInTheMiddleOfAFrame) {
  const render::Image outer = render_picture({.size = {100, 100}}, [] {
    EXPECT_EQ(render_picture({.size = {64, 64}, .theme = Theme::light}, [] {}).at(9, 9), palette(Theme::light).panel);
    ImGui::GetWindowDrawList()->AddRectFilled({70, 70}, {90, 90}, colors().accent);
  });
  EXPECT_EQ(outer.at(80, 80), palette(Theme::dark).accent);
}

TEST(Kit, AFrameIsDrawnOnlyIfItDiffersFromTheLast) {
  const auto context = render::make_headless_context();
  const render::RenderTarget target({100, 100});
  const render::RenderTarget::Binding binding(target);
  Gui gui(Theme::dark, 1);
  ImGui::GetIO().DisplaySize = {100, 100};
  const auto draws = [&](const char* words) {
    gui.begin_frame();
    fill_display([&] { text(words); });
    return gui.end_frame_if_changed();
  };
  EXPECT_TRUE(draws("one"));
  draws("one");
  EXPECT_FALSE(draws("one"));
  EXPECT_TRUE(draws("neo"));
  gui.forget_last_frame();
  EXPECT_TRUE(draws("neo"));
  EXPECT_FALSE(draws("neo"));
}

TEST(Kit, ALostContextNeverReachesImGui) {
  const auto context = render::make_headless_context();
  Gui gui(Theme::dark, 1);
  context->release();
  EXPECT_THROW(gui.begin_frame(), InputError);
  EXPECT_THROW(Gui(Theme::dark, 1), InputError);
  context->make_current();
}

TEST(Kit, RefusesSizesThatAreNotPictures) {
  EXPECT_EQ(render::parse_size("1920x1080"), (render::Size{1920, 1080}));
  for (const char* text : {"", "1280", "x720", "1280x720x3", "-5x100", "99999x720", "1e3x720"}) {
    EXPECT_THROW(render::parse_size(text), InputError) << text;
  }
}

TEST(Kit, ALogarithmicSliderReachesEveryPowerOfTwo) {
  Gui gui(Theme::dark, 1, Gui::Output::none);
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {280, 100};
  unsigned value = 7;
  const auto frame = [&] {
    gui.begin_frame();
    fill_display([&] { slider("block x", value, {.min = 1, .max = 1024, .logarithmic = true}); });
    gui.end_frame();
  };
  frame();
  frame();
  const Rect track = gui.marks().at("block x");
  io.AddMousePosEvent(track.center().x, track.center().y);
  frame();
  io.AddMouseButtonEvent(0, true);
  frame();
  for (int power = 0; power <= 10; ++power) {
    io.AddMousePosEvent(track.min.x + track.size().x * power / 10 + 1, track.center().y);
    frame();
    EXPECT_EQ(value, 1U << power);
  }
}

TEST(Kit, CountsInWords) {
  EXPECT_EQ(counted(1, "pass", "passes"), "1 pass");
  EXPECT_EQ(counted(1234567, "warp"), "1,234,567 warps");
}

}  // namespace
}  // namespace warpscope::ui
