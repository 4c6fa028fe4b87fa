#include <simdjson.h>

#include "analysis/names.hpp"
#include "base/paths.hpp"
#include "support/analyze.hpp"

namespace warpscope::testing {

using ReferenceCounters = OnEngine;
WARPSCOPE_ON_BOTH_ENGINES(ReferenceCounters);

TEST_P(ReferenceCounters, EveryLaunchMatchesNsightCompute) {
  simdjson::dom::parser parser;
  const simdjson::dom::array launches = parser.load((data_dir() / "tests/data/kernel_counters.json").string());
  ASSERT_EQ(launches.size(), 24U);
  for (const simdjson::dom::element recorded : launches) {
    SCOPED_TRACE(simdjson::minify(recorded));
    const auto text = [&](const char* key) { return std::string(std::string_view(recorded[key])); };
    Case launch{text("kernel"), text("grid"), text("block"), {}, std::uint64_t{recorded["shared"]}};
    for (const auto [name, value] : simdjson::dom::object(recorded["args"]))
      launch.arguments[std::string(name)] =
          value.is_string() ? std::string(std::string_view(value)) : simdjson::minify(value);

    const Result result = run_file(text("file"), launch);

    const Counts totals = result.totals();
    for (const auto [key, value] : simdjson::dom::object(recorded["totals"])) {
      const auto* count = std::ranges::find(count_names, key, [](const auto& entry) { return entry.first; });
      ASSERT_NE(count, count_names.end()) << key;
      EXPECT_EQ(totals.*count->second, std::uint64_t{value}) << key;
    }
    EXPECT_EQ(result.program->machine.registers, std::uint64_t{recorded["registers"]});
    EXPECT_DOUBLE_EQ(result.occupancy.percent, double{recorded["occupancy_percent"]});
    EXPECT_EQ(result.profile.inexact, std::vector<std::string>());
    EXPECT_EQ(result.findings(), std::vector<std::string>());
  }
}

}  // namespace warpscope::testing
