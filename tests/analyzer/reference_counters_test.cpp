#include "support/recorded_launches.hpp"

namespace warpscope::testing {

using ReferenceCounters = OnEngine;
WARPSCOPE_ON_BOTH_ENGINES(ReferenceCounters);

TEST_P(ReferenceCounters, EveryLaunchMatchesNsightCompute) {
  const std::vector<RecordedLaunch> launches = recorded_launches("kernel_counters.json");
  ASSERT_EQ(launches.size(), 24U);
  for (const RecordedLaunch& recorded : launches) {
    SCOPED_TRACE(recorded.text);
    const Result result = run_file(recorded.file, recorded.launch);
    EXPECT_EQ(differences(recorded, result.totals()), std::vector<std::string>());
    EXPECT_EQ(result.program->machine.registers, recorded.registers);
    EXPECT_DOUBLE_EQ(result.occupancy.percent, recorded.occupancy_percent);
    EXPECT_EQ(result.profile.inexact, std::vector<std::string>());
    EXPECT_EQ(result.findings(), std::vector<std::string>());
  }
}

}  // namespace warpscope::testing
