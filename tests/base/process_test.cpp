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

TEST(Server, AnswersOneRequestAfterAnotherWhateverThreadStartedIt) {
  std::optional<Server> echo;
  std::jthread([&] { echo.emplace(Command{.arguments = {"sh", "-c", "exec cat >&0"}, .output_limit = 10}); }).join();
  for (const std::string& request : {std::string("a\0b", 3), std::string()}) EXPECT_EQ(echo->ask(request, {}), request);
  EXPECT_THROW(echo->ask("more than ten bytes", {}), InputError);
}

TEST(Server, ThatEndsHangsOrIsStoppedDoesNotHoldUsUp) {
  EXPECT_EQ(Server({.arguments = {"true"}}).ask(std::string(1 << 20, 'a'), {}), std::nullopt);
  EXPECT_THROW(Server({.arguments = {"sleep", "600"}, .time_limit = std::chrono::milliseconds(20)}).ask("a", {}),
               InputError);
  std::stop_source stop;
  const std::jthread user([&] { stop.request_stop(); });
  EXPECT_THROW(Server({.arguments = {"sleep", "600"}}).ask("a", stop.get_token()), Cancelled);
}

}  // namespace warpscope
