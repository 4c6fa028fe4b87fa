#include "ui/timeline/facts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "timeline/text.hpp"

namespace warpscope::ui {
namespace {

using namespace timeline;

double ms(std::int64_t ns) { return static_cast<double>(ns) / 1e6; }

/// Each setting under a name that a formula can hold (`kernel_ms`, `order_breadth`), and what some timers would read.
void add_experiment_facts(const Experiment& experiment, const Trace& trace, std::map<std::string, double>& numbers) {
  const auto add = [&](std::string name, double value) {
    std::ranges::replace(name, '-', '_');
    numbers.emplace(name, value);
  };
  for (const Parameter& parameter : parameters()) {
    if (parameter.choices.empty()) add(parameter.name, parameter.get(experiment));
    for (const std::string& option : parameter.choices)
      add(parameter.name + "_" + option, option == parameter.text(experiment));
  }
  const auto last = std::ranges::max_element(
      trace.operations, {}, [](const Operation& operation) { return std::pair(operation.stream, operation.end_ns); });
  if (last != trace.operations.end()) add("last_stream_ms", ms(last->end_ns - gpu_span(trace).start_ns));
  for (const Call& call : trace.calls) {
    double& latest = numbers[call.kind < CallKind::sync_stream ? "issued_ms" : "synchronized_ms"];
    latest = std::max(latest, ms(call.end_ns - trace.calls.front().start_ns));
  }
}

}  // namespace

std::map<std::string, double> timeline_facts(const Sheet& sheet, const Experiment* experiment) {
  const Explanation& explanation = sheet.explanation;
  std::map<std::string, double> numbers{{"total_ms", ms(explanation.total_ns())},
                                        {"serial_ms", ms(explanation.costs.usage.serial_ns)},
                                        {"operations", static_cast<double>(explanation.operations)},
                                        {"overlap_percent", explanation.overlap_percent},
                                        {"idle_percent", explanation.idle_percent},
                                        {"causes", static_cast<double>(explanation.causes.size())},
                                        {"measured", sheet.trace.source == Source::measured}};
  for (const auto& [kind, name] : magic_enum::enum_entries<Reason>())
    if (const Cause* cause = sheet.find_cause(kind); kind < Reason::unexplained)
      numbers[fmt::format("{}_ms", name)] = cause != nullptr ? ms(cause->cost_ns) : 0;
  if (experiment != nullptr) add_experiment_facts(*experiment, sheet.trace, numbers);
  return numbers;
}

}  // namespace warpscope::ui
