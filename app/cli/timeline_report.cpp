#include "cli/timeline_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "timeline/text.hpp"

namespace warpscope::cli {
namespace {

using namespace timeline;
using Json = nlohmann::ordered_json;

/// Lists of operations are cut to this length, so that a report stays small however long the trace is.
constexpr std::size_t most_listed = 100;

double ms(std::int64_t ns) { return static_cast<double>(ns) / 1e6; }

Json operation_json(const Trace& trace, const Explanation& explanation, std::uint32_t index) {
  const Operation& operation = trace.operations[index];
  return {{"name", trace.name_of(index)},
          {"stream", trace.streams[operation.stream].name},
          {"start_ms", ms(operation.start_ns - explanation.span.start_ns)},
          {"duration_ms", ms(operation.duration_ns())},
          {"waited_for", dashed_name(explanation.wait_of(index).reason)}};
}

Json cause_json(const Trace& trace, const Explanation& explanation, const Cause& cause) {
  Json involved = Json::array();
  for (std::uint32_t index = 0; index < cause.involved.size() && involved.size() < most_listed; ++index)
    if (cause.involved[index]) involved.push_back(operation_json(trace, explanation, index));
  Json result{{"kind", dashed_name(cause.kind)},
              {"cost_ms", ms(cause.cost_ns)},
              {"message", cause.message()},
              {"fix", cause.fix}};
  if (cause.partner != Reason::nothing) result["together_with"] = dashed_name(cause.partner);
  result["involved_count"] = std::ranges::count(cause.involved, true);
  result["involved"] = std::move(involved);
  return result;
}

}  // namespace

std::string timeline_text(const Trace& trace, const Explanation& explanation) {
  std::string text = fmt::format("{}: {}\n", trace.title, provenance(trace));
  if (!trace.parameters.empty()) text += trace.parameters + '\n';
  text += fmt::format("\n{}\n", explanation.summary);
  if (explanation.total_ns() > 0)
    text += fmt::format("Operations overlapped for {:.0f}% of the time, and the GPU was idle for {:.0f}%.\n",
                        explanation.overlap_percent, explanation.idle_percent);
  for (const Cause& cause : explanation.causes)
    text += fmt::format("\n{} costs {}\n  {}\n  {}\n", dashed_name(cause.kind),
                        format_time(static_cast<double>(cause.cost_ns)), cause.finding, cause.fix);
  if (!explanation.notes.empty()) text += '\n';
  for (const std::string& note : explanation.notes) text += fmt::format("Note: {}\n", note);
  // Names come from a file, and must not steer the terminal.
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' && byte != '\n'; }, ' ');
  return text;
}

std::string timeline_json(const Trace& trace, const Explanation& explanation) {
  Json causes = Json::array();
  for (const Cause& cause : explanation.causes) causes.push_back(cause_json(trace, explanation, cause));
  Json path = Json::array();
  for (const std::uint32_t index : explanation.critical_path)
    if (path.size() < most_listed) path.push_back(operation_json(trace, explanation, index));
  const Json report{{"source", dashed_name(trace.source)},
                    {"method", trace.method},
                    {"device", trace.devices.empty() ? "" : trace.devices[0].name},
                    {"parameters", trace.parameters},
                    {"operations", explanation.operations},
                    {"total_ms", ms(explanation.total_ns())},
                    {"serial_ms", ms(explanation.costs.usage.serial_ns)},
                    {"overlap_percent", explanation.overlap_percent},
                    {"idle_percent", explanation.idle_percent},
                    {"dropped_records", trace.dropped_records},
                    {"summary", explanation.summary},
                    {"notes", explanation.notes},
                    {"causes", causes},
                    {"critical_path_count", explanation.critical_path.size()},
                    {"critical_path", path}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace warpscope::cli
