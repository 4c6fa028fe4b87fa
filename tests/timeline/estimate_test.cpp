#include "timeline/estimate.hpp"

#include <gtest/gtest.h>

#include "samples.hpp"

namespace warpscope::timeline {
namespace {

TEST(Estimate, MappedMemoryTakesAsLongAsTheBus) {
  // On this device a MiB crosses in 1 ms, either way or both at once.
  constexpr std::uint64_t mib = 1 << 20;
  const auto estimate_ms = [](std::uint64_t loaded, std::uint64_t stored, std::uint64_t mapped) {
    Counts counts;
    counts.global_load_sectors = loaded / 32;
    counts.global_store_sectors = stored / 32;
    return ms(estimate_kernel_ns(counts, 1000, 32000, 4 * mib, ideal_device(), mapped));
  };
  EXPECT_LT(estimate_ms(4 * mib, 4 * mib, 0), 0.01);
  EXPECT_NEAR(estimate_ms(4 * mib, 4 * mib, 4 * mib), 4, 0.001);
  EXPECT_NEAR(estimate_ms(mib, 0, 4 * mib), 1, 0.001);
  EXPECT_NEAR(estimate_ms(0, 4 * mib, 2 * mib), 2, 0.001);
}

TEST(Estimate, TheBusiestSmSetsTheTime) {
  const auto estimate_ns = [](std::uint64_t blocks) {
    return estimate_kernel_ns({.instructions = 32'000 * blocks}, blocks, 32 * blocks, 0, ideal_device());
  };
  EXPECT_EQ(estimate_ns(132), estimate_ns(1));
  EXPECT_NEAR(estimate_ns(133), 2 * estimate_ns(1), 1);
  EXPECT_NEAR(estimate_ns(264), 2 * estimate_ns(1), 1);
}

TEST(Estimate, ALoneWarpIssuesEveryEighthCycle) {
  const TimingProfile device = ideal_device();
  EXPECT_EQ(estimate_kernel_ns({.instructions = 1000}, 1, 1, 0, device), 8000 / device.sm_ghz);
  EXPECT_EQ(estimate_kernel_ns({.instructions = 32000}, 1, 32, 0, device), 8000 / device.sm_ghz);
}

}  // namespace
}  // namespace warpscope::timeline
