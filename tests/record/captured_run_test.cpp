#include "record/captured_run.hpp"

#include <gmock/gmock.h>

#include "analyzer/captured_launch.hpp"
#include "base/paths.hpp"
#include "support/analyze.hpp"
#include "support/message.hpp"

namespace warpscope::record {
namespace {

using ::testing::ElementsAre;
using Availability = CapturedRun::Availability;

/// The launches of launches.cu, in order.
enum Launch : std::uint8_t { first, second, in_graph, after_graph, gather, add, sample };

class Captures : public testing::OnEngine {
 protected:
  void start(std::uint64_t budget_bytes = capture_budget_bytes) {
    static std::map<EngineChoice, std::shared_ptr<const UserProgram>> programs;
    auto& program = programs[GetParam()];
    if (!program)
      program = std::make_shared<UserProgram>(ProgramRequest{.source = {.file = file_}, .engine = GetParam()});
    ran.emplace(program,
                ProgramRun{.folder = folder_.path(), .on_output = [this](std::string_view bytes) { output += bytes; }},
                std::stop_token(), budget_bytes);
  }

  Availability availability(Launch launch) const { return ran->availability(ran->launches().at(launch)); }
  std::shared_ptr<const Capture> capture(Launch launch) { return ran->capture(ran->launches().at(launch)); }

  /// `out` after the launch has been made again from its capture.
  std::array<float, 4> replay(Launch launch) {
    const std::shared_ptr<const Capture> captured = capture(launch);
    const Analysis analysis = analyzer_.analyze(
        {.source = {.file = file_, .kernel = kernel_name(*captured)}, .launch = {.capture = captured}, .show = "out"});
    EXPECT_EQ(std::ranges::count(analysis.profile.findings, Severity::error, &Finding::severity), 0);
    std::array<float, 4> out{};
    analyzer_.engine().read(*analysis.shown, 0, std::as_writable_bytes(std::span(out)));
    return out;
  }

  /// How often the program has run to its end.
  std::uintmax_t runs() const {
    while (ran->is_running_again()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return file_size(folder_.path() / "runs.txt");
  }

 private:
  std::filesystem::path file_ = data_dir() / "tests/data/programs/launches.cu";
  TemporaryFolder folder_;
  Analyzer analyzer_{GetParam() == EngineChoice::cpu ? EngineChoice::cpu : EngineChoice::automatic};

 protected:
  std::string output;
  std::optional<CapturedRun> ran;
};
WARPSCOPE_ON_BOTH_ENGINES(Captures);

TEST_P(Captures, EachLaunchComesWithTheMemoryThatItMet) {
  start();
  EXPECT_EQ(output, "refused: 1\n6 4 7 15\n");
  EXPECT_EQ(ran->recording().status, 0);
  ASSERT_EQ(ran->launches().size(), 7);
  EXPECT_EQ(availability(sample), ran->used_gpu() ? Availability::by_running_again : Availability::captured);
  if (ran->used_gpu()) {
    EXPECT_EQ(availability(in_graph), Availability::none);
    EXPECT_THAT([&] { capture(in_graph); }, testing::refuses_with("a graph"));
  } else {
    EXPECT_THAT(replay(in_graph), ElementsAre(8, 16, 24, 32));
  }

  EXPECT_THAT(replay(second), ElementsAre(4, 8, 12, 16));
  EXPECT_THAT(replay(first), ElementsAre(2, 4, 6, 8));
  EXPECT_THAT(replay(after_graph), ElementsAre(16, 32, 48, 64));
  EXPECT_THAT(replay(gather), ElementsAre(10 * 4 + 6, 10 * 8 + 6, 10 * 2 + 6, 64));
  EXPECT_THAT(replay(add), ElementsAre(123, 86, 26, 64));
  EXPECT_THAT(replay(sample), ElementsAre(6, 4, 7, 15));
  EXPECT_LT(capture(gather)->bytes(), 1024) << "the large allocation is out of reach";
  EXPECT_EQ(runs(), ran->used_gpu() ? 2 : 1);
}

TEST_P(Captures, RepeatsOfAKernelLeaveHalfOfTheBudgetToOthers) {
  constexpr std::uint64_t each = 64 << 10;  // What the smallest launch is charged.
  start(6 * each + 4096);
  capture(first);
  runs();
  EXPECT_EQ(availability(second), Availability::captured);
  EXPECT_EQ(availability(after_graph), Availability::by_running_again);
  EXPECT_EQ(availability(add), Availability::captured);
  EXPECT_EQ(availability(sample), Availability::by_running_again);
}

TEST_P(Captures, BeyondTheBudgetALaunchIsCapturedByRunningAgain) {
  start();
  const timeline::Trace with_captures = std::as_const(ran)->recording().trace;
  const std::size_t findings = ran->recording().findings.size();
  start(0);
  EXPECT_EQ(with_captures.calls.size(), ran->recording().trace.calls.size()) << "capturing leaves no mark";
  EXPECT_EQ(with_captures.operations.size(), ran->recording().trace.operations.size());
  EXPECT_EQ(findings, ran->recording().findings.size());

  EXPECT_EQ(availability(second), Availability::by_running_again);
  EXPECT_THAT(replay(second), ElementsAre(4, 8, 12, 16));
  EXPECT_EQ(availability(second), Availability::captured);
  EXPECT_EQ(availability(first), Availability::by_running_again);
  EXPECT_THAT(replay(sample), ElementsAre(6, 4, 7, 15));
  EXPECT_EQ(runs(), 4);
}

}  // namespace
}  // namespace warpscope::record
