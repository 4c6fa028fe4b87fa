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

}  // namespace
}  // namespace warpscope::testing
