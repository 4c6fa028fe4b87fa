#include "timeline/figure/scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "timeline/text.hpp"
#include "timeline/wording.hpp"

namespace warpscope::timeline {
namespace {

constexpr double shortest_window_ns = 50;
constexpr double longest_window_ns = 1e16;

std::string shape_text(const Dim3& shape) {
  if (shape.z > 1) return fmt::format("{} × {} × {}", shape.x, shape.y, shape.z);
  return shape.y > 1 ? fmt::format("{} × {}", shape.x, shape.y) : fmt::format("{}", shape.x);
}

void add_operation_facts(const Sheet& sheet, std::uint32_t index, ItemFacts& result) {
  const Trace& trace = sheet.trace;
  const Operation& operation = trace.operations[index];
  const Work& work = trace.work_of(index);
  auto& facts = result.facts;
  facts.emplace_back("In", trace.streams[operation.stream].name);
  if (work.bytes > 0) {
    facts.emplace_back("Size", fmt::format("{} ({} bytes)", format_bytes(work.bytes), fmt::group_digits(work.bytes)));
    if (operation.duration_ns() > 0)
      facts.emplace_back("Bandwidth",
                         fmt::format("{:.3g} GB/s", static_cast<double>(work.bytes) / operation.duration_ns()));
  }
  if (work.grid.count() > 0) {
    facts.emplace_back("Launch", fmt::format("{} blocks of {} threads", shape_text(work.grid), shape_text(work.block)));
    if (const std::uint64_t room = resident_blocks(work, trace.devices[trace.device_of(index)]); room > 0)
      facts.emplace_back("Room needed",
                         fmt::format("{:.0f}% of the SMs", 100 * static_cast<double>(work.grid.count()) / room));
  }
  if (operation.call != none) {
    const Call& call = trace.calls[operation.call];
    facts.emplace_back(
        "Issued", fmt::format("{} earlier, by {}", format_time(static_cast<double>(operation.start_ns - call.start_ns)),
                              trace.names[call.name]));
  }
  facts.emplace_back("Waited", describe_wait(sheet.explanation.wait_of(index).reason));
}

}  // namespace

Window Scene::whole() const {
  Window all;
  for (const auto& sheet : sheets)
    all = {std::min<double>(all.from_ns, sheet->extent.start_ns), std::max<double>(all.to_ns, sheet->extent.end_ns)};
  return {all.from_ns - all.length_ns() * 0.005, all.to_ns + all.length_ns() * 0.015};
}

void Scene::zoom(double anchor_ns, double factor) {
  const Window now = shown();
  factor = std::clamp(now.length_ns() * factor, shortest_window_ns, longest_window_ns) / now.length_ns();
  window = {anchor_ns + (now.from_ns - anchor_ns) * factor, anchor_ns + (now.to_ns - anchor_ns) * factor};
}

void Scene::pan(double by_ns) {
  const Window now = shown();
  by_ns = std::clamp(now.from_ns + by_ns, -longest_window_ns, longest_window_ns) - now.from_ns;
  window = {now.from_ns + by_ns, now.to_ns + by_ns};
}

void Scene::search(std::string_view text) {
  matches.clear();
  if (text.empty()) return;
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const auto& sheet : sheets) {
    std::vector<bool>& found = matches.emplace_back();
    for (const std::string& name : sheet->trace.names)
      found.push_back(!std::ranges::search(name, text, {}, lower, lower).empty());
  }
}

void Scene::step_selection(int direction) {
  if (sheets.empty()) return;
  const Item from = selection.value_or(Item{.index = none});
  const Sheet& sheet = *sheets[from.sheet];
  const Trace& trace = sheet.trace;
  const auto size_of = [&](ItemKind kind) {
    if (kind == ItemKind::operation) return std::ssize(trace.operations);
    return kind == ItemKind::call ? std::ssize(trace.calls) : std::ssize(trace.ranges);
  };
  const auto suits = [&](ItemKind kind, std::uint32_t index) -> bool {
    if (!matches.empty()) return matches[from.sheet][sheet.name_of(kind, index)];
    return kind != ItemKind::operation || !selection ||
           trace.operations[index].stream == trace.operations[from.index].stream;
  };
  // A search goes on through the other kinds of item, and comes round again.
  ItemKind kind = from.kind;
  for (int turn = 0; turn < (matches.empty() ? 1 : 4); ++turn) {
    std::int64_t index = direction > 0 ? 0 : size_of(kind) - 1;
    if (turn == 0 && selection) index = std::int64_t{from.index} + direction;
    for (; index >= 0 && index < size_of(kind); index += direction) {
      if (!suits(kind, index)) continue;
      selection = {from.sheet, kind, static_cast<std::uint32_t>(index)};
      const Window item = window_of(*selection);
      if (item.to_ns < shown().from_ns || item.from_ns > shown().to_ns)
        pan(item.from_ns - shown().from_ns - shown().length_ns() / 2);
      return;
    }
    kind = static_cast<ItemKind>((static_cast<int>(kind) + 3 + direction) % 3);
  }
}

Window Scene::window_of(const Item& item) const {
  const Sheet& sheet = *sheets[item.sheet];
  const Span& span = sheet.span_of(item.kind, item.index);
  const std::int64_t origin = sheet.explanation.span.start_ns;
  return {static_cast<double>(span.start_ns - origin), static_cast<double>(span.end_ns - origin)};
}

ItemFacts describe_item(const Scene& scene, const Item& item) {
  const Sheet& sheet = *scene.sheets[item.sheet];
  ItemFacts result{sheet.trace.names[sheet.name_of(item.kind, item.index)]};
  if (item.count > 1)
    return {fmt::format("{} {}s, too narrow to tell apart", fmt::group_digits(item.count), dashed_name(item.kind)),
            {{"The first", result.title}}};
  const Window window = scene.window_of(item);
  result.facts = {{"Start", fmt::format("{:.6f} ms", window.from_ns / 1e6)},
                  {"Duration", fmt::format("{} ({} ns)", format_time(window.length_ns()),
                                           fmt::group_digits(static_cast<std::int64_t>(window.length_ns())))}};
  if (item.kind == ItemKind::operation) add_operation_facts(sheet, item.index, result);
  if (item.kind == ItemKind::call && sheet.blocks(item.index)) result.facts.emplace_back("Waited", "for the GPU");
  return result;
}

}  // namespace warpscope::timeline
