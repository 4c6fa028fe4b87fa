#include <gmock/gmock.h>

#include "support/analyze.hpp"

namespace warpscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> advice(const Result& result) { return result.findings(Severity::advice); }

TEST(Advice, ABankConflictHasItsLineAndSaving) {
  Case launch{"transpose_tiled", "1", "32,8", {{"n", "32"}}};
  const Result result = analyze_file("kernels/shared_memory.cu", launch);
  ASSERT_THAT(advice(result), ElementsAre("bank-conflict:10"));
  // 32 loads of 32 passes and 32 stores of one.
  EXPECT_THAT(result.profile.findings[0].message,
              AllOf(HasSubstr("32 passes instead of 1"), HasSubstr("992 of the kernel's 1056")));
  for (const char* kernel : {"transpose_padded", "sum_quads"})
    EXPECT_THAT(advice(analyze_file("kernels/shared_memory.cu", {.kernel = kernel})), IsEmpty()) << kernel;
}

TEST(Advice, StridesAreUncoalescedButShiftsAndBroadcastsAreNot) {
  const auto gather = [](const char* stride, const char* offset) {
    return advice(
        analyze_file("kernels/global_memory.cu", {"gather", "4", "256", {{"stride", stride}, {"offset", offset}}}));
  };
  EXPECT_THAT(gather("2", "0"), ElementsAre("uncoalesced:9"));
  EXPECT_THAT(gather("1", "1"), IsEmpty());
  EXPECT_THAT(gather("0", "0"), IsEmpty());
}

TEST(Advice, AGuardAtTheEdgeIsNoDivergenceToFix) {
  EXPECT_THAT(advice(analyze_file("kernels/global_memory.cu", {.kernel = "saxpy", .arguments = {{"n", "1000"}}})),
              IsEmpty());
  EXPECT_THAT(advice(analyze_file("kernels/reduction.cu", {.kernel = "reduce_modulo"})), ElementsAre("divergence:12"));
}

TEST(Advice, BlockSizesThatWasteLanesOrTheSm) {
  const auto with_block = [](const char* block) {
    return analyze_file("kernels/global_memory.cu", {"saxpy", "8", block});
  };
  EXPECT_THAT(advice(with_block("200")), ElementsAre("partial-warp:2"));
  const Result small = with_block("32");
  ASSERT_THAT(advice(small), ElementsAre("low-occupancy:2"));
  EXPECT_THAT(small.profile.findings[0].message, HasSubstr("With 64 threads a block it would be 100%"));
}

using AsWritten = OnEngine;
WARPSCOPE_ON_BOTH_ENGINES(AsWritten);

TEST_P(AsWritten, KeepsTheBranchesAndAccessesThatTheOptimiserRemoves) {
  const std::string_view parity =
      "__global__ void k(float* p) { float a; if (threadIdx.x % 2) a = 1; else a = 2; p[threadIdx.x] = a; }";
  const Result optimised = run(parity, {.grid = "1", .block = "64"});
  const Result written = run(parity, {.grid = "1", .block = "64", .as_written = true});
  EXPECT_EQ(optimised.totals().divergent_branches, 0U);
  EXPECT_EQ(written.totals().divergent_branches, 2U);
  EXPECT_EQ(written.buffers, optimised.buffers);
  EXPECT_EQ(written.program->machine.registers, optimised.program->machine.registers);
  EXPECT_FALSE(written.profile.inexact.empty());

  // Eight warps make four loads each.
  const Result quads =
      run_file("kernels/shared_memory.cu", {.kernel = "sum_quads", .grid = "1", .block = "256", .as_written = true});
  EXPECT_EQ(quads.totals().shared_load_requests, 32U);
}

}  // namespace
}  // namespace warpscope::testing
