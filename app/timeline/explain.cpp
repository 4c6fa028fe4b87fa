#include "timeline/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <future>
#include <utility>

#include "timeline/chunked.hpp"
#include "timeline/text.hpp"
#include "timeline/trace_builder.hpp"
#include "timeline/wording.hpp"

namespace warpscope::timeline {
namespace {

/// A cause that costs less than either of these is within the model's error.
constexpr double least_share = 0.03;
constexpr std::int64_t least_cost_ns = 10'000;
/// Work that overlaps for this share of the time is a working pipeline, in which something has to queue for the
/// busiest engine. That queue is then no fault.
constexpr double pipeline_share = 0.5;
/// Above this, causes are tried only one at a time and as they stand, and replays run side by side.
constexpr std::size_t long_trace_operations = 200'000;
/// The causes that can hide each other.
constexpr std::array maskable{Reason::pageable_memory, Reason::host_sync, Reason::default_stream, Reason::same_stream,
                              Reason::event_wait};

/// A new piece starts with an upload or after a download. In a stream without copies, it starts with each kernel
/// that left most of the device idle or had it to itself, like the one before. More streams than hardware queues are
/// not told to split further.
std::vector<bool> find_pieces(const Trace& trace, const Costs& costs) {
  std::vector<bool> in_use(trace.streams.size()), has_copies(trace.streams.size());
  for (const Operation& operation : trace.operations) {
    in_use[operation.stream] = true;
    if (trace.works[operation.work].crosses_bus()) has_copies[operation.stream] = true;
  }
  const Company most =
      std::cmp_greater(std::ranges::count(in_use, true), hardware_queues) ? Company::nothing : Company::few_kernels;
  std::vector<bool> starts(trace.operations.size());
  for (std::uint32_t index = 0; index < trace.operations.size(); ++index) {
    const std::uint32_t next = costs.schedule.next_in_stream[index];
    if (next == none) continue;
    using enum OperationKind;
    const OperationKind from = trace.work_of(index).kind;
    const OperationKind to = trace.work_of(next).kind;
    if (from == kernel && to == kernel) {
      starts[next] =
          !has_copies[trace.operations[index].stream] && std::max(costs.company[index], costs.company[next]) <= most;
    } else {
      starts[next] = from != to && to != callback && from != memset && (to == copy_in || from == copy_out);
    }
  }
  return starts;
}

/// Whether a single stream has all the work, and that work has both copies and kernels.
bool is_one_piece(const Trace& trace, const Explanation& explanation) {
  const Usage& usage = explanation.costs.usage;
  const auto in_first_stream = [&](const Operation& operation) {
    return operation.stream == trace.operations[0].stream;
  };
  return usage.kernel_ns > 0 && usage.copy_in_ns + usage.copy_out_ns > 0 &&
         std::ranges::all_of(trace.operations, in_first_stream) &&
         std::ranges::count(explanation.remedies.starts_piece, true) == 0;
}

std::int64_t replay_without(const Trace& trace, const Explanation& explanation, const Cause& cause, Trace* timed,
                            const std::stop_token& stop) {
  const Schedule& schedule = explanation.costs.schedule;
  if (!cause.needs_chunks) {
    if (timed != nullptr) *timed = trace;
    return replay(trace, schedule, {cause.kind, cause.partner}, explanation.remedies, timed, stop);
  }
  const Chunked chunked = cut_into_chunks(trace, schedule);
  if (timed != nullptr) *timed = chunked.trace;
  return replay(chunked.trace, chunked.schedule, {Reason::host_sync}, explanation.remedies, timed, stop);
}

class Explainer {
 public:
  Explainer(const Trace& trace, const std::stop_token& stop) : trace_(trace), stop_(stop) {}

  Explanation explain() && {
    result_.operations = count_gpu_operations(trace_);
    result_.span = gpu_span(trace_);
    const std::optional profile = trace_.devices.empty() ? std::nullopt : timing_for(trace_.devices[0].name);
    result_.costs = measure_costs(trace_, profile, stop_);
    if (result_.total_ns() > 0) {
      measure_shares();
      choose_remedies(profile);
      find_causes();
      find_critical_path();
    }
    put_into_words(trace_, result_);
    return std::move(result_);
  }

 private:
  const Usage& usage() const { return result_.costs.usage; }
  bool is_long() const { return trace_.operations.size() > long_trace_operations; }
  bool is_pipeline(std::int64_t overlapped_ns) const {
    return static_cast<double>(overlapped_ns) >= pipeline_share * static_cast<double>(usage().busy_ns);
  }
  bool matters(std::int64_t ns) const {
    return ns >= least_cost_ns && static_cast<double>(ns) >= least_share * static_cast<double>(result_.total_ns());
  }

  void measure_shares() {
    std::vector<bool> in_use(trace_.devices.size());
    for (const Operation& operation : trace_.operations) in_use[trace_.streams[operation.stream].device] = true;
    const double all_ns =
        static_cast<double>(result_.total_ns()) * static_cast<double>(std::ranges::count(in_use, true));
    result_.overlap_percent = 100 * static_cast<double>(usage().overlap_ns) / all_ns;
    result_.idle_percent = 100 - 100 * static_cast<double>(usage().busy_ns) / all_ns;
  }

  void choose_remedies(const std::optional<TimingProfile>& profile) {
    Remedies& remedies = result_.remedies;
    remedies = {.starts_piece = find_pieces(trace_, result_.costs),
                .pinned_in = result_.costs.pinned_in,
                .pinned_out = result_.costs.pinned_out,
                .keep_data_flow = is_pipeline(2 * usage().overlap_ns),
                .keep_copy_queues = is_pipeline(usage().overlap_ns)};
    if (!profile) return;
    remedies.issue_call_ns = profile->issue_call_us * 1e3;
    remedies.graph_gap_ns = profile->graph_gap_us * 1e3;
  }

  /// The causes that the trace has any sign of. Only these are worth a replay.
  std::vector<Cause> suspects() const {
    std::array<bool, magic_enum::enum_count<Reason>()> seen{};
    const auto mark = [&](Reason reason) -> bool& { return seen.at(static_cast<std::size_t>(reason)); };
    const Schedule& schedule = result_.costs.schedule;
    for (const Edge& wait : schedule.waits) mark(wait.reason) = true;
    for (const Edge& edge : schedule.operation_edges.all()) mark(edge.reason) = true;
    for (std::uint32_t call = 0; call + 1 < trace_.operations.back().calls_before; ++call)
      for (const Edge& edge : schedule.call_edges[call]) mark(edge.reason) = true;
    mark(Reason::pageable_memory) = std::ranges::any_of(trace_.works, &Work::is_pageable_copy);
    mark(Reason::same_stream) = std::ranges::count(result_.remedies.starts_piece, true) > 0;
    mark(Reason::copy_engine) |=
        result_.remedies.keep_copy_queues && schedule.duplex_share < 1 && usage().copy_out_ns > 0;
    mark(Reason::gpu_full) = usage().full_ns > 0 && (mark(Reason::gpu_full) || usage().overlap_ns > 0) &&
                             !is_pipeline(usage().hidden_copy_ns) && trace_.devices[0].sm_count > 0;
    std::vector<Cause> causes;
    for (const Reason reason : magic_enum::enum_values<Reason>())
      if (reason < Reason::unexplained && mark(reason)) causes.push_back({reason});
    if (!is_long() && is_one_piece(trace_, result_))
      causes.push_back({.kind = Reason::same_stream, .needs_chunks = true});
    return causes;
  }

  std::future<std::int64_t> start_replay(const Cause& cause) const {
    return std::async(is_long() ? std::launch::async : std::launch::deferred,
                      [this, cause] { return replay_without(trace_, result_, cause, nullptr, stop_); });
  }

  /// Two causes may each keep the work in line where the other is gone, so that neither saves anything alone.
  void pair_hidden_causes(std::vector<Cause>& causes, std::int64_t baseline_ns) const {
    std::vector<Cause*> hidden;
    for (Cause& cause : causes)
      if (!matters(cause.cost_ns) && !cause.needs_chunks && std::ranges::count(maskable, cause.kind) > 0)
        hidden.push_back(&cause);
    for (Cause* first : hidden) {
      for (Cause* second : hidden) {
        if (first->kind >= second->kind) continue;
        const std::int64_t saving_ns = baseline_ns - start_replay({.kind = first->kind, .partner = second->kind}).get();
        if (!matters(saving_ns / 2)) continue;
        if (saving_ns > first->cost_ns) *first = {first->kind, saving_ns, second->kind};
        if (saving_ns > second->cost_ns) *second = {second->kind, saving_ns, first->kind};
      }
    }
  }

  void find_causes() {
    std::vector<Cause> causes = suspects();
    if (causes.empty()) return;
    // Both sides of each difference come from the model, so that its own error cancels.
    std::future<std::int64_t> baseline = start_replay({});
    std::vector<std::future<std::int64_t>> replays;
    replays.reserve(causes.size());
    for (const Cause& cause : causes) replays.push_back(start_replay(cause));
    const std::int64_t baseline_ns = baseline.get();
    for (std::size_t index = 0; index < causes.size(); ++index)
      causes[index].cost_ns = baseline_ns - replays[index].get();
    if (!is_long()) pair_hidden_causes(causes, baseline_ns);

    std::erase_if(causes, [&](const Cause& cause) { return !matters(cause.cost_ns); });
    std::ranges::stable_sort(causes, std::greater(), &Cause::cost_ns);
    for (Cause& cause : causes) {
      cause.cost_ns = std::min(cause.cost_ns, result_.total_ns());
      cause.involved.resize(trace_.operations.size());
      for (std::uint32_t index = 0; index < trace_.operations.size(); ++index)
        cause.involved[index] = involves(cause, index);
    }
    result_.causes = std::move(causes);
    const double error = std::abs(static_cast<double>(baseline_ns) / static_cast<double>(result_.total_ns()) - 1);
    if (error > 0.1 && !result_.causes.empty())
      result_.notes.push_back(fmt::format(
          "The model replays this trace {:.0f}% off its real length, so the savings are rough.", 100 * error));
  }

  bool involves(const Cause& cause, std::uint32_t index) const {
    const bool waited = result_.wait_of(index).reason == cause.kind;
    switch (cause.kind) {
      case Reason::pageable_memory: return trace_.work_of(index).is_pageable_copy();
      case Reason::same_stream: return cause.needs_chunks || result_.remedies.starts_piece[index];
      case Reason::launch_bound:  // After the host's waits, too, its own time counts.
        return waited || result_.wait_of(index).reason == Reason::host_sync ||
               result_.wait_of(index).reason == Reason::pageable_memory;
      case Reason::copy_engine: return result_.remedies.keep_copy_queues ? trace_.work_of(index).crosses_bus() : waited;
      case Reason::gpu_full:  // It may have started, and waited with the rest of its blocks.
        return waited || (trace_.work_of(index).kind == OperationKind::kernel &&
                          result_.costs.schedule.operation_costs[index].alone_ns + slack_ns <
                              trace_.operations[index].duration_ns());
      default:
        return waited ||
               (cause.partner != Reason::nothing &&
                std::ranges::count(result_.costs.schedule.operation_edges[index], cause.kind, &Edge::reason) > 0);
    }
  }

  void find_critical_path() {
    std::vector<bool> visited(trace_.operations.size());
    auto index = static_cast<std::uint32_t>(std::ranges::max_element(trace_.operations, {}, &Operation::end_ns) -
                                            trace_.operations.begin());
    for (; index != none && !visited[index]; index = result_.wait_of(index).on) {
      visited[index] = true;
      result_.critical_path.push_back(index);
    }
    std::ranges::reverse(result_.critical_path);
  }

  const Trace& trace_;
  const std::stop_token& stop_;
  Explanation result_;
};

}  // namespace

Explanation explain(const Trace& trace, const std::stop_token& stop) { return Explainer(trace, stop).explain(); }

Trace what_if(const Trace& trace, const Explanation& explanation, const Cause& cause, const std::stop_token& stop) {
  Trace timed;
  replay_without(trace, explanation, cause, &timed, stop);
  timed.source = Source::predicted;
  timed.method = "replay";
  timed.title = "Without " + dashed_name(cause.kind) +
                (cause.partner == Reason::nothing ? "" : " and " + dashed_name(cause.partner));
  if (cause.kind == Reason::pageable_memory || cause.partner == Reason::pageable_memory) {
    for (Work& work : timed.works) {
      if (!work.is_pageable_copy()) continue;
      work.host_memory = HostMemory::pinned;
      work.name = timed.names.size();
      timed.names.push_back(transfer_name(work.kind, work.host_memory));
    }
  }
  timed.ranges.clear();
  return in_time_order(std::move(timed));
}

}  // namespace warpscope::timeline
