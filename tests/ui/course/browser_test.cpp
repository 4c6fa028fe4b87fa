#include <gmock/gmock.h>

#include "base/files.hpp"
#include "lessons/progress.hpp"
#include "ui/shell/shell.hpp"

namespace warpscope {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> ids_found(const lessons::Course& course, std::string_view query) {
  std::vector<std::string> ids;
  for (const lessons::Lesson* lesson : course.search(query)) ids.push_back(lesson->id);
  return ids;
}

TEST(Search, NeedsEveryWordInAnyCaseAndOrder) {
  const lessons::Course course{{{.id = "a", .title = "Warp shuffles", .chapter = "Execution"},
                                {.id = "b", .title = "Banks", .text = "One warp", .things_to_try = {"Pad it"}}}};
  EXPECT_THAT(ids_found(course, ""), ElementsAre("a", "b"));
  EXPECT_THAT(ids_found(course, " WARP "), ElementsAre("a", "b"));
  EXPECT_THAT(ids_found(course, "exec shuffle"), ElementsAre("a"));
  EXPECT_THAT(ids_found(course, "pad warp"), ElementsAre("b"));
  EXPECT_THAT(ids_found(course, "banks shuffles"), IsEmpty());
  EXPECT_EQ(course.after("a"), &course.lessons[1]);
  EXPECT_EQ(course.after("b"), nullptr);
}

TEST(Course, SaysWhyATeachersLessonIsMissing) {
  const TemporaryFolder folder;
  folder.write("mine.toml", "version = 1\ntitle = 'Mine'\ncolour = 'warp'\n");
  const lessons::Course course = lessons::load_course({folder.path()});
  EXPECT_THAT([&] { course.at("mine"); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("mine.toml:3: 'colour'")));
}

TEST(Progress, KeepsWhatTwoWindowsReached) {
  const TemporaryFolder folder;
  const auto file = folder.path() / "new/progress.toml";
  lessons::Progress one(file);
  lessons::Progress other(file);
  one.add("waves");
  other.add("a \"quoted\" name");
  const lessons::Progress later(file);
  EXPECT_TRUE(later.has("waves"));
  EXPECT_TRUE(later.has("a \"quoted\" name"));
  EXPECT_FALSE(later.has("swizzle"));
}

TEST(Progress, LeavesAFileOfANewerVersionAlone) {
  const TemporaryFolder folder;
  const std::string text = "version = 2\nreached = ['waves']\n";
  const auto file = folder.write("progress.toml", text);
  lessons::Progress progress(file);
  EXPECT_THROW(progress.add("swizzle"), InputError);
  EXPECT_TRUE(progress.has("swizzle"));
  EXPECT_EQ(read_file(file, 100), text);
}

TEST(Progress, SetsADamagedFileAside) {
  const TemporaryFolder folder;
  const std::string text = "version = 1\nreached = ['wav";
  const auto file = folder.write("progress.toml", text);
  lessons::Progress(file).add("swizzle");
  EXPECT_TRUE(lessons::Progress(file).has("swizzle"));
  EXPECT_EQ(read_file(folder.path() / "progress.toml.damaged", 100), text);
}

/// The whole interface with no window, and a pointer.
class Learner : public ::testing::Test {
 protected:
  Learner() {
    ImGui::GetIO().DisplaySize = {1280, 1000};
    session_.start(lessons::opening_of(session_.course().at("stream-overlap")));
  }

  void frames(int count = 4) {
    for (int frame = 0; frame < count; ++frame) {
      session_.settle();
      gui_.begin_frame();
      ui::fill_display([&] { shell_.draw(); });
      gui_.end_frame();
    }
  }

  void click(const std::string& mark) {
    frames();
    const ImVec2 at = gui_.marks().at(mark).center();
    ImGui::GetIO().AddMousePosEvent(at.x, at.y);
    for (const bool down : {true, false}) ImGui::GetIO().AddMouseButtonEvent(0, down);
    frames();
  }

  ui::Gui gui_{ui::Theme::dark, 1, ui::Gui::Output::none};
  ui::Session session_{{.engine = {.engine = EngineChoice::cpu}}, lessons::load_course(), nullptr, [] {}};
  ui::Settings settings_;
  ui::Shell shell_{session_, settings_};
};

TEST_F(Learner, OpensACard) {
  click("Lessons");
  click("lesson/copy-launch-copy");
  EXPECT_EQ(session_.lesson()->id, "copy-launch-copy");
  EXPECT_FALSE(ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup));
}

TEST_F(Learner, TypesAndPressesEnter) {
  click("Lessons");
  ImGui::GetIO().AddInputCharactersUTF8("cudaLaunchHostFunc");
  frames();
  EXPECT_THAT(gui_.marks(), Contains(::testing::Key("lesson/callbacks")));
  for (const bool down : {true, false}) ImGui::GetIO().AddKeyEvent(ImGuiKey_Enter, down);
  frames();
  EXPECT_EQ(session_.lesson()->id, "callbacks");
}

TEST_F(Learner, ReachesAGoalAndGoesOn) {
  const lessons::Lesson& lesson = session_.course().at("swizzle");
  session_.start(lessons::opening_of(lesson));
  frames();
  EXPECT_FALSE(session_.progress().has("swizzle"));
  session_.setup.set("mask", "31");
  click("Next lesson");
  EXPECT_TRUE(session_.progress().has("swizzle"));
  EXPECT_EQ(session_.lesson()->id, session_.course().after("swizzle")->id);
  EXPECT_FALSE(session_.progress().has(session_.lesson()->id));
}

TEST_F(Learner, PlaysRoundAndRound) {
  session_.start(lessons::opening_of(session_.course().at("aligned-access")));
  click("Play##lesson");
  ImGui::GetIO().DeltaTime = 1;
  std::set<double> offsets;
  for (int frame = 0; frame < 34; ++frame) {
    frames(1);
    offsets.insert(session_.result()->facts.at("offset"));
  }
  EXPECT_EQ(offsets.size(), 33);
  ImGui::GetIO().DeltaTime = 0.1F;
  click("Pause##lesson");
  const auto paused_at = session_.setup.get("offset");
  frames();
  EXPECT_EQ(session_.setup.get("offset"), paused_at);
}

}  // namespace
}  // namespace warpscope
