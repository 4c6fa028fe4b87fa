#include "analysis/occupancy.hpp"

#include "analysis/check_launch.hpp"
#include "analysis/device_profiles.hpp"
#include "support/message.hpp"

namespace warpscope {
namespace {

using testing::refuses_with;

void expect_occupancy(const char* id, const BlockNeeds& needs, std::uint32_t blocks, double percent, Limiter limiter) {
  const Occupancy found = occupancy(device_profile(id).limits, needs);
  EXPECT_EQ(found.blocks_per_sm, blocks) << id;
  EXPECT_NEAR(found.percent, percent, 0.01) << id;
  EXPECT_EQ(found.limiter, limiter) << id;
}

TEST(Occupancy, EachResourceCanBeTheLimit) {
  expect_occupancy("h100", {256, 32, 0}, 8, 100, Limiter::warps);
  expect_occupancy("h100", {32, 16, 0}, 32, 50, Limiter::blocks);
  // 33 registers round up to 40, so 12 warps fit in each quarter of the register file.
  expect_occupancy("h100", {256, 33, 0}, 6, 75, Limiter::registers);
  // Each block also takes the driver's 1 KiB, so 228 KiB hold four.
  expect_occupancy("h100", {256, 32, 45 << 10}, 4, 50, Limiter::shared_memory);
  expect_occupancy("h100", {256, 32, 228 << 10}, 0, 0, Limiter::shared_memory);
  expect_occupancy("t4", {256, 32, 32 << 10}, 2, 50, Limiter::shared_memory);
  expect_occupancy("rtx3060", {1024, 32, 0}, 1, 66.67, Limiter::warps);
}

TEST(Occupancy, ProfilesAgreeWithTheCalculatorsOwnTables) {
  for (const DeviceProfile& profile : device_profiles()) {
    const DeviceLimits& device = profile.limits;
    EXPECT_EQ(occupancy(device, {32, 16, 0}).by_blocks, device.max_blocks_per_sm) << profile.id;
    EXPECT_EQ(occupancy(device, {32, 16, device.max_shared_bytes_per_block}).blocks_per_sm, 1U) << profile.id;
    EXPECT_NE(profile.provenance, "");
  }
  EXPECT_THAT([] { device_profile("h1000"); }, refuses_with("rtx4090"));
}

TEST(CheckLaunch, NamesTheLimit) {
  Program program;
  const auto launching = [&](Dim3 grid, Dim3 block, std::uint32_t shared = 0) {
    return [=, &program] { check_launch(device_profile("h100").limits, program, grid, block, shared); };
  };
  program.machine.registers = 64;
  EXPECT_NO_THROW(launching({2147483647}, {1024}, 232448)());
  EXPECT_THAT(launching({1}, {32, 33}), refuses_with("1024 threads per block"));
  EXPECT_THAT(launching({1}, {1, 1, 65}), refuses_with("is 64"));
  EXPECT_THAT(launching({1, 65536}, {1}), refuses_with("65535"));
  EXPECT_THAT(launching({0}, {1}), refuses_with("at least 1"));
  EXPECT_THAT(launching({1}, {1}, 232449), refuses_with("232448"));
  program.machine.registers = 65;
  EXPECT_THAT(launching({1}, {1024}), refuses_with("65536 registers"));
  program.kernel.max_threads = 128;
  EXPECT_THAT(launching({1}, {256}), refuses_with("__launch_bounds__"));
}

}  // namespace
}  // namespace warpscope
