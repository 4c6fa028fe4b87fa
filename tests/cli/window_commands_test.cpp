#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/user.hpp"

namespace warpscope {
namespace {

using ::testing::HasSubstr;

class WindowCommands : public testing::User {
 protected:
  WindowCommands() { environment = {{"DISPLAY", ""}, {"WAYLAND_DISPLAY", "/none"}}; }
  std::string picture(std::vector<std::string> options) const {
    options.insert(options.end(), {"--screenshot", "out.png", "--figure", "--size", "512x256"});
    const ProcessResult result = warpscope(options);
    EXPECT_EQ(result.status, 0) << result.errors;
    return read_file(folder.path() / "out.png", 1 << 24);
  }
};

TEST_F(WindowCommands, LessonsListsIdsTitlesAndViews) {
  std::map<std::string, std::string> views;
  for (const auto& lesson : nlohmann::json::parse(warpscope({"lessons", "--json"}).output)) {
    EXPECT_NE(lesson["title"], "");
    views[lesson["id"]] = lesson["view"];
  }
  EXPECT_THAT(views, ::testing::IsSupersetOf(std::map<std::string, std::string>{{"indexing-2d", "grid"},
                                                                                {"divergence", "divergence"},
                                                                                {"bank-conflicts", "banks"},
                                                                                {"stream-overlap", "timeline"}}));
}

TEST_F(WindowCommands, ScreenshotsNeedNoDisplayAndFollowTheOptions) {
  const std::string first = picture({"--lesson", "indexing-2d"});
  EXPECT_EQ(first.substr(16, 8), std::string("\0\0\x02\0\0\0\x01\0", 8));
  EXPECT_EQ(picture({"--lesson", "indexing-2d"}), first);
  const std::string wider = picture({"--lesson", "indexing-2d", "--set", "grid.x=15"});
  EXPECT_NE(wider, first);
  EXPECT_EQ(picture({"--lesson", "indexing-2d", "--grid", "15,6"}), wider);
}

TEST_F(WindowCommands, BadInputGetsOneMessageAndNoPicture) {
  const std::map<std::vector<std::string>, std::string> cases{
      {{"--lesson", "nope"}, "indexing-2d"}, {{"missing.cu"}, "no such file"},   {{"--view", "nope"}, "occupancy"},
      {{"--set", "nope=1"}, "nope"},         {{"--set", "block=64,64"}, "1024"}, {{"--size", "99999x9"}, "8192"}};
  for (const auto& [given, message] : cases) {
    std::vector<std::string> options = given;
    options.insert(options.end(), {"--screenshot", "out.png"});
    expect_refusal(options, message);
    EXPECT_FALSE(exists(folder.path() / "out.png"));
  }
  EXPECT_THAT(warpscope({}).errors, HasSubstr("--screenshot"));
}

}  // namespace
}  // namespace warpscope
