#include "record/migrations.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace warpscope::record {
namespace {

constexpr std::uint64_t page = 4096;

TEST(Migrations, GoToThePrefetchThatAskedHoweverEarlyItWasQueued) {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    // Three ranges go back and forth. A prefetch to where its pages are moves nothing.
    std::vector<recorder::Prefetch> prefetches;
    std::vector<recorder::Migration> migrations;
    std::vector<std::pair<std::uint32_t, std::int64_t>> expected;
    std::array<std::uint32_t, 3> on_device{};
    std::int64_t now_ns = 1000;
    for (std::uint32_t id = 1; id <= 12; ++id) {
      const std::uint64_t range = random() % 3;
      const std::uint32_t to_device = random() % 2;
      // A needless one looks like a later one that was queued with it, so those are issued as they run.
      const bool moves = on_device.at(range) != to_device;
      if (!moves && round % 2 == 0) continue;
      prefetches.push_back({round % 2 == 0 ? id : now_ns, range * 4 * page, 4 * page, 0, 0, id, to_device});
      now_ns += 5;
      if (!moves) continue;
      on_device.at(range) = to_device;
      expected.emplace_back(id, now_ns);
      for (std::uint64_t part = 0; part < 4; ++part, now_ns += 20)
        migrations.push_back({now_ns, now_ns + 10, (range * 4 + part) * page, page, to_device, 1});
    }
    std::ranges::shuffle(migrations, random);

    const Movements movements = group_migrations(prefetches, migrations);
    EXPECT_THAT(movements.faults, ::testing::IsEmpty());
    std::vector<std::pair<std::uint32_t, std::int64_t>> found;
    for (const auto& [prefetch, moved] : movements.prefetches) {
      found.emplace_back(prefetch.correlation, moved.start_ns);
      EXPECT_EQ(moved.bytes, 4 * page);
      EXPECT_EQ(moved.duration_ns(), 70);
    }
    ASSERT_EQ(found, expected);
  }
}

TEST(Migrations, FaultsThatFollowEachOtherAreJoined) {
  const Movements movements = group_migrations({}, {{1000, 2000, 0, page, 1, 0},
                                                    {3000, 5000, page, page, 1, 0},
                                                    {6000, 7000, 0, page, 0, 0},
                                                    {9'000'000, 9'001'000, page, page, 0, 0}});
  ASSERT_EQ(movements.faults.size(), 3);
  EXPECT_EQ(label(movements.faults[0]), "8 KiB to the GPU");
  EXPECT_THAT(describe_faults(movements.faults),
              ::testing::HasSubstr("8 KiB to the GPU in 4 µs and 8 KiB to the host in 2 µs"));
}

}  // namespace
}  // namespace warpscope::record
