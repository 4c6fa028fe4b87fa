#include "timeline/figure/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.hpp"
#include "timeline/lanes.hpp"

namespace warpscope::timeline {
namespace {

constexpr std::size_t most_operation_lanes = 16;
constexpr std::size_t most_range_lanes = 5;

/// Rows that get their items in order of their starts.
class RowMaker {
 public:
  void add_row(std::string label, ItemKind kind) {
    rows_.push_back({std::move(label), kind});
    packers_.emplace_back();
  }

  void place(std::size_t row, std::uint32_t index, const Span& span) {
    const bool is_range = rows_[row].kind == ItemKind::range;
    const std::size_t lane = packers_[row].place(span, is_range ? most_range_lanes : most_operation_lanes - 1);
    if (is_range && lane == most_range_lanes) return;  // Its parents stand for it.
    auto& lanes = rows_[row].lanes;
    if (lanes.size() <= lane) lanes.resize(lane + 1);
    lanes[lane].push_back(index);
  }

  std::vector<Row> finish() && {
    std::erase_if(rows_, [](const Row& row) { return row.lanes.empty(); });
    return std::move(rows_);
  }

 private:
  std::vector<Row> rows_;
  std::vector<LanePacker> packers_;
};

std::vector<Row> host_rows(const Trace& trace) {
  RowMaker maker;
  for (const std::string& thread : trace.threads) {
    maker.add_row(trace.threads.size() == 1 ? "Host ranges" : thread + " ranges", ItemKind::range);
    maker.add_row(trace.threads.size() == 1 ? "Host calls" : thread, ItemKind::call);
  }
  for (std::uint32_t index = 0; const Range& range : trace.ranges) maker.place(2 * range.thread, index++, range);
  for (std::uint32_t index = 0; const Call& call : trace.calls) maker.place(2 * call.thread + 1, index++, call);
  return std::move(maker).finish();
}

void add_device_rows(Sheet& sheet) {
  const Trace& trace = sheet.trace;
  const auto on_device = [&](std::uint32_t device, std::string_view label) {
    return trace.devices.size() > 1 ? fmt::format("GPU {} · {}", trace.devices[device].number, label)
                                    : std::string(label);
  };
  std::vector<std::uint32_t> streams(trace.streams.size());
  std::iota(streams.begin(), streams.end(), 0);
  std::ranges::stable_sort(streams, {},
                           [&](std::uint32_t stream) { return trace.devices[trace.streams[stream].device].number; });
  RowMaker by_stream;
  std::vector<std::uint32_t> row_of_stream(streams.size());
  for (std::uint32_t row = 0; const std::uint32_t stream : streams) {
    by_stream.add_row(on_device(trace.streams[stream].device, trace.streams[stream].name), ItemKind::operation);
    row_of_stream[stream] = row++;
  }

  constexpr std::array engines{"Copy in", "SMs", "Copy out", "On the device", "Callbacks"};
  constexpr std::array engine_of_kind{1, 0, 2, 3, 3, 4};
  RowMaker by_engine;
  for (std::uint32_t device = 0; device < trace.devices.size(); ++device)
    for (const char* engine : engines) by_engine.add_row(on_device(device, engine), ItemKind::operation);

  for (const std::uint32_t index : operations_by_start(trace)) {
    const Operation& operation = trace.operations[index];
    by_stream.place(row_of_stream[operation.stream], index, operation);
    by_engine.place(
        trace.device_of(index) * engines.size() + engine_of_kind.at(static_cast<int>(trace.work_of(index).kind)), index,
        operation);
  }
  sheet.stream_rows = std::move(by_stream).finish();
  sheet.engine_rows = std::move(by_engine).finish();
}

std::vector<Sheet::Total> longest_names(const Trace& trace) {
  constexpr std::size_t most = 12;
  std::vector<Sheet::Total> totals(trace.names.size());
  for (const Operation& operation : trace.operations) {
    const std::uint32_t name = trace.works[operation.work].name;
    totals[name] = {name, totals[name].count + 1, totals[name].ns + static_cast<double>(operation.duration_ns())};
  }
  std::erase_if(totals, [](const Sheet::Total& total) { return total.count == 0; });
  std::vector<Sheet::Total> longest(std::min(most, totals.size()));
  std::ranges::partial_sort_copy(totals, longest, std::greater(), &Sheet::Total::ns, &Sheet::Total::ns);
  return longest;
}

Span extent_of(const Trace& trace, const Span& gpu) {
  Span extent = gpu;
  for (const Operation& operation : trace.operations) extent.end_ns = std::max(extent.end_ns, operation.end_ns);
  if (trace.operations.empty()) {
    for (const Call& call : trace.calls) extent.end_ns = std::max(extent.end_ns, call.end_ns);
  } else if (const std::uint32_t call = trace.operations.front().call; call != none) {
    extent.start_ns = std::clamp(trace.calls[call].start_ns, gpu.start_ns - gpu.duration_ns() / 4, gpu.start_ns);
  }
  return {extent.start_ns - gpu.start_ns, extent.end_ns - gpu.start_ns};
}

}  // namespace

const Span& Sheet::span_of(ItemKind kind, std::uint32_t index) const {
  if (kind == ItemKind::operation) return trace.operations[index];
  return kind == ItemKind::call ? static_cast<const Span&>(trace.calls[index]) : trace.ranges[index];
}

std::uint32_t Sheet::name_of(ItemKind kind, std::uint32_t index) const {
  if (kind == ItemKind::operation) return trace.work_of(index).name;
  return kind == ItemKind::call ? trace.calls[index].name : trace.ranges[index].name;
}

bool Sheet::blocks(std::uint32_t call) const {
  return std::ranges::any_of(explanation.costs.schedule.call_edges[call], [&](const Edge& edge) {
    const std::int64_t end_ns = trace.operations[edge.on].end_ns;
    return end_ns > trace.calls[call].start_ns && end_ns <= trace.calls[call].end_ns + slack_ns * 10;
  });
}

const Cause* Sheet::find_cause(Reason kind) const {
  const auto found = std::ranges::find(explanation.causes, kind, &Cause::kind);
  return found == explanation.causes.end() ? nullptr : &*found;
}

std::shared_ptr<const Sheet> make_sheet(Trace trace, const std::stop_token& stop) {
  auto sheet = std::make_shared<Sheet>(std::move(trace));
  sheet->explanation = explain(sheet->trace, stop);
  sheet->host_rows = host_rows(sheet->trace);
  throw_if_cancelled(stop);
  add_device_rows(*sheet);
  sheet->on_critical_path.resize(sheet->trace.operations.size());
  for (const std::uint32_t index : sheet->explanation.critical_path) sheet->on_critical_path[index] = true;
  sheet->longest = longest_names(sheet->trace);
  sheet->extent = extent_of(sheet->trace, sheet->explanation.span);
  for (const Work& work : sheet->trace.works) {
    sheet->kinds |= 1U << static_cast<int>(work.kind);
    sheet->has_pageable_copies |= work.is_pageable_copy();
  }
  return sheet;
}

}  // namespace warpscope::timeline
