#include "base/process.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"

namespace warpscope {
using namespace std::chrono_literals;

TEST(Process, CapturesOutputAndStatus) {
  const ProcessResult result = run_process(
      {.arguments = {"sh", "-c", "echo $HOME; pwd >&2; exit 3"}, .folder = "/", .environment = {{"HOME", "new"}}});
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.output, "new\n");
  EXPECT_EQ(result.errors, "/\n");
}

TEST(Process, ArgumentsStayText) { EXPECT_EQ(run_process({{"echo", "$HOME; `a` *"}}).output, "$HOME; `a` *\n"); }

TEST(Process, RefusesWhatIsMissingOrPastALimit) {
  EXPECT_THROW(run_process({{"/no/such/program"}}), InputError);
  EXPECT_THROW(run_process({.arguments = {"yes"}, .output_limit = 100'000}), InputError);
}

TEST(Process, TheTimeLimitEndsGrandchildrenToo) {
  const TemporaryFolder folder;
  const Command command{
      .arguments = {"sh", "-c", "(sleep 0.4; touch late) & wait"}, .folder = folder.path(), .time_limit = 50ms};
  EXPECT_THROW(run_process(command), InputError);
  std::this_thread::sleep_for(600ms);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Process, CanBeCancelled) {
  std::stop_source source;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(50ms);
    source.request_stop();
  });
  EXPECT_THROW(run_process({{"sleep", "1000"}}, source.get_token()), Cancelled);
}

}  // namespace warpscope
