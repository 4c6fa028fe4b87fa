#include "support/recorded_launches.hpp"

#include <simdjson.h>

#include "analysis/names.hpp"
#include "base/paths.hpp"

namespace warpscope::testing {

std::vector<RecordedLaunch> recorded_launches(const std::string& name) {
  simdjson::dom::parser parser;
  std::vector<RecordedLaunch> launches;
  for (const simdjson::dom::element record :
       simdjson::dom::array(parser.load((data_dir() / "tests/data" / name).string()))) {
    const auto text = [&](const char* key) { return std::string(std::string_view(record[key])); };
    RecordedLaunch& each =
        launches.emplace_back(simdjson::minify(record), text("file"),
                              Case{text("kernel"), text("grid"), text("block"), {}, std::uint64_t{record["shared"]}});
    for (const auto [key, value] : simdjson::dom::object(record["args"]))
      each.launch.arguments[std::string(key)] =
          value.is_string() ? std::string(std::string_view(value)) : simdjson::minify(value);
    // A launch that has just been added has no figures yet.
    if (record["totals"].error() != simdjson::SUCCESS) continue;
    for (const auto [key, value] : simdjson::dom::object(record["totals"]))
      each.totals.emplace_back(key, std::uint64_t{value});
    each.registers = std::uint64_t{record["registers"]};
    each.occupancy_percent = double{record["occupancy_percent"]};
  }
  return launches;
}

std::vector<std::string> differences(const RecordedLaunch& recorded, const Counts& totals) {
  std::vector<std::string> found;
  if (recorded.totals.empty()) found.emplace_back("nothing is recorded");
  for (const auto& [key, value] : recorded.totals) {
    const auto* count = std::ranges::find(count_names, key, [](const auto& entry) { return entry.first; });
    if (count == count_names.end())
      found.push_back("unknown key " + key);
    else if (totals.*count->second != value)
      found.push_back(fmt::format("{}: {}, not {}", key, totals.*count->second, value));
  }
  return found;
}

}  // namespace warpscope::testing
