#include <gmock/gmock.h>

#include <thread>

#include "analysis/names.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "support/analyze.hpp"

namespace warpscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Findings : public OnEngine {
 protected:
  static Result run_kernel(const Case& launch) { return run_file("kernels/faults.cu", launch); }

  /// "kind:line" for the line of faults.cu that is marked with the kernel's name.
  static std::string marked(const std::string& kind, const std::string& kernel) {
    const std::string source = read_file(data_dir() / "tests/data/kernels/faults.cu", 1 << 20);
    return fmt::format("{}:{}", kind,
                       1 + std::ranges::count(source.substr(0, source.find("// " + kernel + "\n")), '\n'));
  }

  /// The kernel's only error is of this kind, at its marked line, and the next launch works.
  static Result expect_error(const Case& launch, const std::string& kind,
                             const ::testing::Matcher<std::string>& message) {
    SCOPED_TRACE(launch.kernel);
    Result result = run_kernel(launch);
    EXPECT_THAT(result.findings(), AllOf(Contains(marked(kind, launch.kernel)), Each(marked(kind, launch.kernel))));
    EXPECT_THAT(result.profile.findings.at(0).message, message);
    EXPECT_EQ(run_kernel({"no_race", "1", "64", {{"out", "f32[64]"}}}).read<float>("out")[0], 1 + 1 + 63);
    return result;
  }
};
WARPSCOPE_ON_BOTH_ENGINES(Findings);

TEST_P(Findings, OutOfBoundsIsNamedInTheUsersTerms) {
  const Result result =
      expect_error({"past_the_end", "4", "256", {{"out", "f32[1000]:zeros"}, {"n", "1000"}}}, "out-of-bounds",
                   HasSubstr("Thread 232 of block 3 writes out[1000], one past the end"));
  EXPECT_TRUE(result.profile.complete);
  EXPECT_THAT(result.read<float>("out"), Each(1));
  EXPECT_EQ(result.totals().global_store_requests, 32U);

  const Result read = expect_error({"before_the_start", "1", "32", {{"in", "f32[32]:ones"}, {"out", "f32[32]:ones"}}},
                                   "out-of-bounds", HasSubstr("in[-1], one before the start"));
  EXPECT_EQ(read.read<float>("out")[0], 0);
  expect_error({"null_pointer", "1", "32", {{"table", "u64[1]:zeros"}}}, "out-of-bounds", HasSubstr("null pointer"));
  expect_error({"local_overrun", "1", "1", {{"out", "i32[9]"}, {"n", "8"}}}, "out-of-bounds",
               HasSubstr("local memory"));
}

TEST_P(Findings, ASharedArrayDoesNotSpillIntoItsNeighbour) {
  const Result result = expect_error({"into_the_next_array", "1", "32", {{"out", "f32[32]"}, {"shift", "1"}}},
                                     "out-of-bounds", HasSubstr("Thread 16 of block 0 writes first[2][0]"));
  EXPECT_THAT(result.read<float>("out"), Each(5 + 1));
}

TEST_P(Findings, Misaligned) {
  expect_error({"misaligned", "1", "4", {{"data", "f32[64]"}}}, "misaligned", HasSubstr("16 bytes at data[1]"));
}

TEST_P(Findings, Races) {
  expect_error({"missing_barrier", "3", "64", {{"out", "f32[64]"}}}, "race", HasSubstr("staged["));
  expect_error({"lost_update", "3", "64", {{"out", "i32[64]"}}}, "race", HasSubstr("last"));
  expect_error({"assumes_lockstep", "1", "32", {{"out", "f32[64]"}}}, "race", HasSubstr("__syncwarp"));
  expect_error({"never_written", "2", "32", {{"out", "f32[64]"}}}, "uninitialized-read",
               HasSubstr("Thread 31 of block 0 reads staged[32]"));
}

TEST_P(Findings, BarriersThatNotAllThreadsReach) {
  expect_error({"skipped_barrier", "2", "64", {{"out", "f32[64]"}}}, "barrier-divergence",
               AllOf(HasSubstr("Thread 40"), HasSubstr("40 of 64")));
  expect_error({"two_barriers", "2", "64", {{"out", "f32[64]"}}}, "barrier-divergence", HasSubstr("at another"));
  expect_error({"wrong_mask", "2", "64", {{"out", "f32[64]"}}}, "barrier-divergence", HasSubstr("would hang"));
}

TEST_P(Findings, CorrectKernelsGetNoError) {
  EXPECT_THAT(run_kernel({"no_race", "4", "64", {{"out", "f32[64]"}}}).findings(), IsEmpty());
  const Result early = run_kernel({"early_return", "2", "64", {{"out", "f32[64]"}, {"n", "40"}}});
  EXPECT_THAT(early.findings(), IsEmpty());
  EXPECT_THAT(early.findings(Severity::advice), Contains(marked("barrier-divergence", "early_return")));
  EXPECT_EQ(early.read<float>("out")[0], 39);
}

TEST_P(Findings, WhatStopsARun) {
  EXPECT_FALSE(expect_error({"failed_assert", "1", "32", {{"n", "7"}}}, "assert",
                            HasSubstr("Thread 7 of block 0 fails assert(threadIdx.x < n)"))
                   .profile.complete);
  expect_error({.kernel = "endless_loop",
                .grid = "300",
                .block = "64",
                .arguments = {{"out", "u32[64]"}, {"step", "2"}},
                .run = {.step_limit = 1 << 16}},
               "step-limit", HasSubstr("32768 instructions"));
  expect_error({"endless_wait", "3", "64", {{"flag", "i32[1]:zeros"}}}, "step-limit", HasSubstr("never happens"));
}

TEST_P(Findings, AnEndlessKernelCanBeCancelled) {
  Analyzer analyzer(GetParam());
  AnalysisRequest request{
      .source = {.file = data_dir() / "tests/data/kernels/faults.cu", .kernel = "endless_loop"},
      .launch = {.grid = Dim3{4}, .block = Dim3{64}, .arguments = {{"out", "u32[64]"}, {"step", "4294967295"}}},
      .run = {.step_limit = ~0ULL}};
  EXPECT_TRUE(analyzer.analyze(request).profile.complete);

  request.launch.arguments["step"] = "2";
  const std::stop_source cancel;
  const std::jthread later([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    cancel.request_stop();
  });
  EXPECT_THROW(analyzer.analyze(request, cancel.get_token()), Cancelled);

  request.launch.arguments["step"] = "4294967295";
  EXPECT_TRUE(analyzer.analyze(request).profile.complete);
}

}  // namespace
}  // namespace warpscope::testing
