#include <gtest/gtest.h>
#include <imgui_internal.h>

#include <cstdlib>
#include <random>

#include "base/paths.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/support/windowless.hpp"

namespace warpscope::testing {
namespace {

int from_environment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

class Monkey {
 public:
  /// `open` starts over with something else.
  Monkey(Windowless& ui, int seed, std::function<void(int)> open) : ui_(ui), random_(seed), open_(std::move(open)) {}

  void act() {
    // A file dialog could write anywhere.
    if (ImGui::GetTopMostPopupModal() != nullptr) return press(ImGuiKey_Escape);
    const int roll = below(100);
    if (roll < 45) {
      point();
      button(true);
      button(false);
    } else if (roll < 60) {
      point();
      button(true);
      for (int i = below(3); i >= 0; --i) move(io_.MousePos + ImVec2(below(121) - 60, below(41) - 20));
      button(false);
    } else if (roll < 68) {
      point();
      io_.AddMouseWheelEvent(0, below(21) - 8);
    } else if (roll < 90) {
      constexpr std::array keys{ImGuiKey_1,          ImGuiKey_2,       ImGuiKey_3,         ImGuiKey_4,
                                ImGuiKey_5,          ImGuiKey_6,       ImGuiKey_7,         ImGuiKey_LeftArrow,
                                ImGuiKey_RightArrow, ImGuiKey_UpArrow, ImGuiKey_DownArrow, ImGuiKey_PageUp,
                                ImGuiKey_PageDown,   ImGuiKey_Space,   ImGuiKey_Escape,    ImGuiKey_P,
                                ImGuiKey_W,          ImGuiKey_D,       ImGuiKey_F,         ImGuiKey_Backspace,
                                ImGuiKey_Enter,      ImGuiKey_F5};
      press(keys[below(keys.size())]);
    } else if (roll < 97) {
      constexpr std::array<const char*, 8> typed{"0", "3", "-", "{", "%s", "##", "中", "x;"};
      io_.AddInputCharactersUTF8(typed[below(typed.size())]);
    } else if (roll < 98) {
      open_(below(3));
    } else {
      ui_.picture();
    }
    ui_.frame();
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  void move(ImVec2 to) {
    io_.AddMousePosEvent(to.x, to.y);
    ui_.frame();
  }
  void point() {
    const ui::Rect place = std::next(ui_.gui.marks().begin(), below(ui_.gui.marks().size()))->second;
    move(place.min + place.size() * ImVec2(below(101), below(101)) / 100);
  }
  void button(bool down) {
    io_.AddMouseButtonEvent(0, down);
    ui_.frame();
  }
  void press(ImGuiKey key) {
    for (const bool down : {true, false}) {
      io_.AddKeyEvent(key, down);
      ui_.frame();
    }
  }

  Windowless& ui_;
  ImGuiIO& io_ = ImGui::GetIO();
  std::mt19937 random_;
  std::function<void(int)> open_;
};

/// MONKEY_ACTIONS and MONKEY_SEED make it longer or different.
void let_loose(Windowless& ui, int usual_actions, const std::function<void(int)>& open) {
  const TemporaryFolder folder;
  const std::filesystem::path outer = std::filesystem::current_path();
  current_path(folder.path());
  // The packaged ImGui has no assertions, but it reports misuse here.
  ImGui::GetCurrentContext()->ErrorCallback = [](ImGuiContext*, void*, const char* message) {
    ADD_FAILURE() << message;
  };
  open(0);
  ui.frame();
  Monkey monkey(ui, from_environment("MONKEY_SEED", 1), open);
  for (int action = 0; action < from_environment("MONKEY_ACTIONS", usual_actions) && !::testing::Test::HasFailure();
       ++action) {
    monkey.act();
    EXPECT_EQ(glGetError(), GL_NO_ERROR) << "at action " << action;
  }
  ui.open_lesson("bank-conflicts");
  EXPECT_EQ(ui.session.fact("passes_per_request"), 16.5);
  current_path(outer);
}

TEST(Monkey, RandomActionsBreakNothing) {
  Windowless ui;
  let_loose(ui, 1000,
            [&](int roll) { ui.open_lesson(std::array{"bank-conflicts", "indexing-2d", "divergence"}[roll]); });
}

/// It starts over from the same text, which is compiled only once.
TEST(Monkey, NorDoTheyAroundAProgram) {
  Windowless ui;
  const std::string text = read_file(data_dir() / "tests/data/programs/strided.cu", 1 << 20);
  let_loose(ui, 400, [&](int roll) {
    ui.open_source(text, {{"program.arguments", "4096"}});
    ui.session.run_program();
    ui.session.settle();
    ASSERT_NE(ui.session.program().last(), nullptr);
    if (roll > 0) ui.session.program().open_launch(roll);
    ui.session.settle();
  });
}

}  // namespace
}  // namespace warpscope::testing
