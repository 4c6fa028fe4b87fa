#include "record/stream_captures.hpp"

#include <gtest/gtest.h>

namespace warpscope::record {
namespace {

using enum recorder::Target::Action;

class Captures : public ::testing::Test {
 protected:
  bool takes_effect(recorder::Target::Action action, std::uint32_t stream, std::uint64_t event = 0) {
    return captures_.takes_effect({.event = event, .stream = stream, .action = action});
  }

 private:
  StreamCaptures captures_;
};

TEST_F(Captures, AStreamJoinsThroughAnEventAndLeavesWhenItsOriginEnds) {
  EXPECT_FALSE(takes_effect(begin_capture, 1));
  EXPECT_TRUE(takes_effect(record, 2, 100));
  EXPECT_FALSE(takes_effect(record, 1, 200));
  EXPECT_TRUE(takes_effect(wait, 3, 100));
  EXPECT_FALSE(takes_effect(wait, 2, 200));
  EXPECT_FALSE(takes_effect(record, 2, 100));
  EXPECT_FALSE(takes_effect(wait, 3, 100));
  EXPECT_FALSE(takes_effect(end_capture, 1));
  for (const std::uint32_t stream : {1, 2, 3}) EXPECT_TRUE(takes_effect(wait, stream, 100));
}

TEST_F(Captures, TwoAtOnceEndApart) {
  takes_effect(begin_capture, 1);
  takes_effect(begin_capture, 2);
  takes_effect(end_capture, 1);
  EXPECT_TRUE(takes_effect(record, 1, 100));
  EXPECT_FALSE(takes_effect(record, 2, 200));
}

TEST_F(Captures, AnEventThatIsRecordedAgainOutsideLeadsIntoNone) {
  takes_effect(begin_capture, 1);
  takes_effect(record, 1, 100);
  takes_effect(record, 2, 100);
  EXPECT_TRUE(takes_effect(wait, 3, 100));
}

}  // namespace
}  // namespace warpscope::record
