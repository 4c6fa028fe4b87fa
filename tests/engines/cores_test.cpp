#include <gtest/gtest.h>
#include <sched.h>

#include <thread>

#include "cpu/cpu_engine.hpp"

namespace warpscope::cpu {
namespace {

TEST(Cores, AreThoseThatTheThreadIsAllowedOn) {
  std::jthread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(usable_cores(), 1);
  }).join();
}

}  // namespace
}  // namespace warpscope::cpu
