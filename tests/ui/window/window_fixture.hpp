#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/files.hpp"
#include "ui/support/display.hpp"
#include "ui/support/real_window.hpp"

namespace warpscope::testing {

/// Runs in a folder of its own, on the test display.
class InWindow : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::current_path(folder_.path());
    for (const char* name : {"XDG_CONFIG_HOME", "XDG_STATE_HOME"}) setenv(name, folder_.path().c_str(), 1);
    if (use_test_display()) return;
    ASSERT_EQ(std::getenv("CI"), nullptr) << "window tests need Xvfb and xdotool";
    GTEST_SKIP() << "window tests need Xvfb and xdotool";
  }
  void TearDown() override { std::filesystem::current_path(outer_); }

 private:
  std::filesystem::path outer_ = std::filesystem::current_path();
  TemporaryFolder folder_;
};

/// The share of a rectangle's pixels that have exactly this colour.
inline double share_of(const render::Image& image, ui::Rect area, ImU32 color) {
  double same = 0;
  for (auto y = static_cast<int>(area.min.y); y < static_cast<int>(area.max.y); ++y) {
    for (auto x = static_cast<int>(area.min.x); x < static_cast<int>(area.max.x); ++x)
      same += (image.at(x, y) | IM_COL32_A_MASK) == color ? 1 : 0;
  }
  return same / (area.size().x * area.size().y);
}

}  // namespace warpscope::testing
