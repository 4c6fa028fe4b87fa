#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/user.hpp"

namespace warpscope {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class TimelineCommands : public testing::User {
 protected:
  TimelineCommands() { environment["DISPLAY"] = ""; }
  std::string contents(const char* name) const { return read_file(folder.path() / name, 1 << 24); }
};

TEST_F(TimelineCommands, StreamsAndExplainKeepTheirContract) {
  const ProcessResult ran = warpscope({"streams",
                                       "--mib",
                                       "32",
                                       "--kernel-ms",
                                       "8",
                                       "--streams",
                                       "4",
                                       "--blocks",
                                       "16",
                                       "--host-memory",
                                       "pinned",
                                       "--order",
                                       "depth",
                                       "--between-chunks",
                                       "default-stream",
                                       "--predict",
                                       "h100",
                                       "-o",
                                       "t.json",
                                       "--json"});
  ASSERT_EQ(ran.status, 0) << ran.errors;
  const json report = json::parse(ran.output);
  EXPECT_EQ(report["source"], "predicted");
  EXPECT_EQ(report["operations"], 16);
  EXPECT_NEAR(report["total_ms"].get<double>(), 9.483, 0.3);  // As measured on an H100, here and below.
  EXPECT_EQ(report["causes"][0]["kind"], "default-stream");
  EXPECT_NEAR(report["causes"][0]["cost_ms"].get<double>(), 9.483 - 2.848, 0.3);
  EXPECT_THAT(report["causes"][0]["message"].get<std::string>(), HasSubstr("cudaStreamNonBlocking"));
  EXPECT_EQ(json::parse(warpscope({"explain", "t.json", "--json"}).output), report);
}

/// On a GPU these are run unprobed; each launch must find the counter at zero.
TEST_F(TimelineCommands, OnlyACleanLaunchRunsInStreams) {
  folder.write("a.cu", "__global__ void k(int* count, int* out) { out[atomicAdd(count, 1)] = 1; }\n");
  for (const auto& [out, status] : {std::pair{"out=i32[32]", 0}, {"out=i32[31]", 2}}) {
    const ProcessResult ran = warpscope({"streams", "a.cu", "--grid", "1", "--block", "32", "--arg", "count=i32[1]",
                                         "--arg", out, "--mib", "1", "--graph", "on"});
    EXPECT_EQ(ran.status, status) << ran.errors;
  }
}

TEST_F(TimelineCommands, SavesFiguresWithNoDisplay) {
  const std::string trace = data_dir() / "tests/data/traces/torch_pageable.json";
  ASSERT_EQ(
      warpscope({"explain", trace, "--what-if", "pageable-memory", "--rows", "engine", "--screenshot", "a.svg"}).status,
      0);
  EXPECT_THAT(contents("a.svg"), HasSubstr("Without pageable-memory"));
  EXPECT_THAT(contents("a.svg"), HasSubstr(">Copy in</text>"));
  ASSERT_EQ(warpscope({"explain", trace, "--screenshot", "a.png", "--size", "512x256"}).status, 0);
  EXPECT_EQ(contents("a.png").substr(12, 12), std::string("IHDR\0\0\2\0\0\0\1\0", 12));
}

TEST_F(TimelineCommands, ASweepNumbersItsFramesPastEarlierOnes) {
  folder.write("f-001.svg", "earlier");
  ASSERT_EQ(warpscope({"streams", "--predict", "h100", "--sweep", "streams=1,8", "--screenshot", "f.svg"}).status, 0);
  EXPECT_EQ(contents("f-001.svg"), "earlier");
  EXPECT_THAT(contents("f-003.svg"), HasSubstr("streams=8"));
  ASSERT_EQ(warpscope({"streams", "--predict", "h100", "--sweep", "streams=1,8", "--screenshot", "f.gif", "--size",
                       "320x200"})
                .status,
            0);
  EXPECT_THAT(contents("f.gif"), StartsWith("GIF89a"));
}

TEST_F(TimelineCommands, WrongInputGetsStatusTwoAndOneMessage) {
  const std::vector<std::pair<std::vector<std::string>, const char*>> cases{
      {{"streams", "--streams", "0"}, "from 1 to 128"},
      {{"streams", "--mib", "-1"}, "from 0 to"},
      {{"streams", "--predict", "h9000"}, "h100"},
      {{"streams", "--predict", "h100", "--screenshot", "a.jpg"}, ".png or .svg"},
      {{"streams", "--predict", "h100", "--what-if", "host-sync"}, "not among"},
      {{"explain", "absent.json"}, "absent.json"},
      {{"record", "./absent"}, "no such program"}};
  for (const auto& [arguments, expected] : cases) expect_refusal(arguments, expected);
}

}  // namespace
}  // namespace warpscope
