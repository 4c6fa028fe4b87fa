// The CPU engine's conversions of f16 and bf16, against the compiler's, which follow IEEE 754.
#include <gtest/gtest.h>

#include <random>

#include "cpu/reals.hpp"

namespace warpscope::cpu {
namespace {

template <typename Half>
void check_every_half() {
  std::mt19937 random(1);
  for (u32 bits = 0; bits <= 0xffff; ++bits) {
    const auto half = static_cast<double>(from_stored<Half>(bits));
    const double widened = half_of<Half>(bits << 16 | (random() & 0xffff), 1);
    ASSERT_EQ(std::isnan(widened), std::isnan(half)) << bits;
    if (!std::isnan(half)) {
      ASSERT_EQ(std::bit_cast<u64>(widened), std::bit_cast<u64>(half)) << bits;
    }

    // The largest number's neighbour is infinity, so its step is taken from below.
    const u32 neighbour = (bits & 0x7fff) + 1 == HalfFormat<Half>::infinity ? bits - 1 : bits + 1;
    const double step = std::copysign(static_cast<double>(from_stored<Half>(neighbour)) - half, half);
    const double tie = half + step / 2;
    for (const double value : {half, tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie), half * 0x1p40,
                               half * 0x1p-40, half + step * std::uniform_real_distribution()(random)})
      ASSERT_EQ(nearest_half<Half>(value), to_stored(static_cast<Half>(value))) << value;
  }
}

TEST(Halves, EveryF16AndWhatLiesBetween) { check_every_half<f16>(); }
TEST(Halves, EveryBf16AndWhatLiesBetween) { check_every_half<bf16>(); }

}  // namespace
}  // namespace warpscope::cpu
