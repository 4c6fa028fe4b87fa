#include "base/files.hpp"
#include "support/analyze.hpp"

namespace warpscope::testing {
namespace {

class MachineCounts : public OnEngine {
 protected:
  /// For one warp. The expected values follow from the instructions that nvdisasm lists and the bank rule.
  static void expect_shared(const char* kernel, std::uint64_t loads, std::uint64_t stores, std::uint64_t wavefronts) {
    const Result result = run_file("kernels/machine_code.cu", {kernel, "1", "32"});
    EXPECT_EQ(result.totals().shared_load_requests, loads) << kernel;
    EXPECT_EQ(result.totals().shared_store_requests, stores) << kernel;
    EXPECT_EQ(result.totals().shared_wavefronts, wavefronts) << kernel;
    EXPECT_EQ(result.profile.inexact, std::vector<std::string>()) << kernel;
  }
};
WARPSCOPE_ON_BOTH_ENGINES(MachineCounts);

TEST_P(MachineCounts, MergedAccessesCountOnce) {
  expect_shared("last_three", 1, 32, 32 + 4);
  expect_shared("sliding_window", 3, 32, 32 + 3 * 4);
  // Sixteen 8-byte loads; each has two phases with four addresses in one bank.
  expect_shared("row_sum", 16, 32, 32 + 16 * 2 * 4);
  expect_shared("spread", 1, 1, 4 + 1);
}

// The store has a stride of 4 words, and the load 8 words that fall in two banks.
TEST_P(MachineCounts, ANarrowedLoadCountsAtItsNewWidth) { expect_shared("one_of_four", 1, 1, 4 + 4); }

TEST(AfterAnEdit, RegistersAreAssumedOnlyInAProvisionalAnswer) {
  const TemporaryFolder folder;
  AnalysisRequest request;
  const auto file = request.source.file = folder.write("k.cu", "__global__ void k(float* a) { *a = 1; }");
  request.launch.grid = request.launch.block = Dim3{1};
  request.launch.arguments["a"] = "f32[100]";
  request.want_listing = false;
  Analyzer analyzer(EngineChoice::cpu);
  EXPECT_EQ(analyzer.analyze(request).program->machine.registers, 16);

  // All hundred values are alive between the two loops.
  request.source.edits[file] = R"(__global__ void k(volatile float* a) {
  float held[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) held[i] = a[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) a[i] = held[99 - i];
})";
  request.wait_for_machine_code = false;
  const Analysis first = analyzer.analyze(request);
  EXPECT_TRUE(first.program->machine.registers > 100 || (first.provisional && !first.profile.inexact.empty()));
  request.wait_for_machine_code = true;
  const Analysis last = analyzer.analyze(request);
  EXPECT_GT(last.program->machine.registers, 100);
  EXPECT_FALSE(last.provisional);
}

}  // namespace
}  // namespace warpscope::testing
