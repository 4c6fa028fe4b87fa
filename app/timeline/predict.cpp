#include "timeline/predict.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "timeline/replay.hpp"

namespace warpscope::timeline {
namespace {

OperationCost operation_cost(const Step& step, bool in_graph, const TimingProfile& profile) {
  auto alone_ns = static_cast<double>(step.duration_ns);
  double gap_us = profile.copy_gap_us;
  switch (step.work.kind) {
    case OperationKind::kernel:
      alone_ns += profile.empty_kernel_us * 1e3;
      gap_us = in_graph ? profile.graph_gap_us : profile.kernel_gap_us;
      break;
    case OperationKind::callback: gap_us = profile.callback_gap_us; break;
    case OperationKind::copy_in:
    case OperationKind::copy_out:
      alone_ns = profile.curve(step.work.kind, step.work.host_memory).ns(step.work.bytes);
      break;
    default: alone_ns = profile.empty_kernel_us * 1e3 + static_cast<double>(step.work.bytes) / profile.device_gb_per_s;
  }
  const double submit_us = in_graph ? profile.graph_launch_us : profile.submit_us;
  return {std::llround(alone_ns), static_cast<float>(submit_us * 1e3), static_cast<float>(gap_us * 1e3)};
}

double call_us(Action action, const TimingProfile& profile) {
  if (action == Action::issue) return profile.issue_call_us;
  return action == Action::record_event || action == Action::wait_event ? profile.event_call_us : profile.sync_call_us;
}

/// A device deals its streams out to a few hardware queues, in the order of their making, and starts the kernels of a
/// queue in the order issued. Streams that share a queue can so hold each other up.
std::vector<std::uint32_t> share_hardware_queues(const Trace& trace) {
  std::vector<std::size_t> queue_of_stream;
  queue_of_stream.reserve(trace.streams.size());
  std::vector<std::size_t> made(trace.devices.size());
  for (const Stream& stream : trace.streams)
    queue_of_stream.push_back(stream.device * hardware_queues + made[stream.device]++ % hardware_queues);
  std::vector<std::uint32_t> next(trace.operations.size(), none);
  std::vector<std::uint32_t> later(trace.devices.size() * hardware_queues, none);
  for (std::uint32_t index = trace.operations.size(); index-- > 0;) {
    const std::uint32_t stream = trace.operations[index].stream;
    if (trace.work_of(index).kind == OperationKind::kernel &&
        trace.streams[stream].kind != StreamKind::legacy_default && trace.streams[stream].priority == 0)
      next[index] = std::exchange(later[queue_of_stream[stream]], index);
  }
  return next;
}

Outline play(const Plan& plan, const TimingProfile& profile) {
  Outline result = outline(plan, profile.device);
  Trace& trace = result.trace;
  trace.source = Source::predicted;
  trace.method = profile.id + " profile";

  Schedule schedule = link(trace);
  schedule.duplex_share = profile.duplex_share;
  if (!plan.as_graph) schedule.next_in_hardware_queue = share_hardware_queues(trace);
  schedule.operation_costs.resize(trace.operations.size());
  schedule.call_costs.resize(trace.calls.size());
  std::vector<std::int64_t> host_work_ns(trace.threads.size());
  const std::size_t captured = plan.captured_steps();
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    if (step.action == Action::host_work) {
      host_work_ns[step.thread] += step.duration_ns;
      continue;
    }
    if (index >= captured)
      schedule.call_costs[result.call_of_step[index]] = {
          static_cast<float>(std::exchange(host_work_ns[step.thread], 0)),
          static_cast<float>(step.in_graph ? 0 : call_us(step.action, profile) * 1e3)};
    if (const std::uint32_t operation = result.operation_of_step[index]; operation != none)
      schedule.operation_costs[operation] = operation_cost(step, index < captured || step.in_graph, profile);
  }
  if (result.graph_launch != none) schedule.call_costs[result.graph_launch].own_ns = profile.graph_launch_us * 1e3;

  replay(trace, schedule, {}, {}, &trace);
  return result;
}

/// The steps in the order in which their calls began. False where they already were.
bool sort_by_time(Plan& plan, const Outline& played) {
  std::vector<std::pair<std::int64_t, std::size_t>> starts;
  starts.reserve(plan.steps.size());
  std::vector<std::int64_t> latest(played.trace.threads.size());
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    std::int64_t& start = latest[plan.steps[index].thread];
    if (const std::uint32_t call = played.call_of_step[index]; call != none) start = played.trace.calls[call].start_ns;
    starts.emplace_back(start, index);
  }
  if (std::ranges::is_sorted(starts)) return false;
  std::ranges::sort(starts);
  const std::vector<Step> steps = std::exchange(plan.steps, {});
  for (const auto& [start, index] : starts) plan.steps.push_back(steps[index]);
  return true;
}

}  // namespace

Trace predict(const Plan& plan, const TimingProfile& profile) {
  Outline played = play(plan, profile);
  if (!plan.threads_race) return finish(std::move(played), plan);
  // Who reaches the default stream first depends on the times, which depend on that order. A few rounds settle it.
  Plan raced = plan;
  for (int round = 0; round < 8 && sort_by_time(raced, played); ++round) played = play(raced, profile);
  return finish(std::move(played), raced);
}

}  // namespace warpscope::timeline
