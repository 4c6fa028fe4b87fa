#include "timeline/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "timeline/trace_builder.hpp"

namespace warpscope::timeline {
namespace {

const char* usual_call(const Step& step) {
  switch (step.action) {
    case Action::blocking_copy: return "cudaMemcpy";
    case Action::record_event: return "cudaEventRecord";
    case Action::wait_event: return "cudaStreamWaitEvent";
    case Action::sync_stream: return "cudaStreamSynchronize";
    case Action::sync_event: return "cudaEventSynchronize";
    case Action::sync_device: return "cudaDeviceSynchronize";
    default: break;
  }
  switch (step.work.kind) {
    case OperationKind::kernel: return "cudaLaunchKernel";
    case OperationKind::memset: return "cudaMemsetAsync";
    case OperationKind::callback: return "cudaLaunchHostFunc";
    default: return step.work.host_memory == HostMemory::managed ? "cudaMemPrefetchAsync" : "cudaMemcpyAsync";
  }
}

/// A call's name decides what it waits for, also in a saved trace. So a wait that is part of another call, as in
/// cudaGraphLaunch or a query that succeeds, has both names.
std::string call_name(const Step& step) {
  const char* usual = usual_call(step);
  if (step.call.empty()) return usual;
  return step.is_operation() || classify_call(step.call) == classify_call(usual)
             ? step.call
             : fmt::format("{} (in {})", usual, step.call);
}

std::uint32_t add_work(TraceBuilder& builder, const Step& step) {
  Work work = step.work;
  if (work.kind != OperationKind::kernel && work.kind != OperationKind::callback)
    return builder.transfer(work.kind, work.host_memory, work.bytes);
  work.name = builder.name(step.name);
  return builder.work(work);
}

}  // namespace

std::uint32_t Plan::device_count() const {
  std::uint32_t count = 1;
  for (const Stream& stream : streams) count = std::max(count, stream.device + 1);
  return count;
}

std::size_t Plan::captured_steps() const {
  if (!as_graph) return 0;
  const auto on_host = [](const Step& step) {
    return step.action != Action::issue && step.action != Action::record_event && step.action != Action::wait_event;
  };
  return std::ranges::find_if(steps, on_host) - steps.begin();
}

Outline outline(const Plan& plan, const DeviceLimits& device) {
  Outline result;
  result.call_of_step.assign(plan.steps.size(), none);
  result.operation_of_step.assign(plan.steps.size(), none);
  TraceBuilder builder;
  Trace& trace = builder.trace();
  trace = {.title = plan.title, .parameters = plan.parameters, .notes = plan.notes, .streams = plan.streams};
  for (std::uint32_t number = 0; number < plan.device_count(); ++number) trace.devices.push_back({device, number});

  // A call's correlation id is its index plus one, so the builder keeps this order.
  const auto add_call = [&](const std::string& name, std::uint16_t thread) {
    const auto index = static_cast<std::uint32_t>(trace.calls.size());
    builder.add_call({}, builder.name(name), thread, index + 1);
    return index;
  };
  const std::size_t captured = plan.captured_steps();
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    while (trace.threads.size() <= step.thread)
      trace.threads.push_back(fmt::format("Host thread {}", trace.threads.size() + 1));
    if (step.action == Action::host_work) continue;
    const std::uint32_t call = result.call_of_step[index] =
        add_call(fmt::format("{}{}", call_name(step), index < captured ? " (graph node)" : ""), step.thread);
    if (step.is_operation()) {
      result.operation_of_step[index] = trace.operations.size();
      builder.add_operation({}, add_work(builder, step), step.stream, call + 1);
    } else {
      const bool has_event = step.action != Action::sync_stream && step.action != Action::sync_device;
      builder.describe_call(call + 1, step.stream, has_event ? step.event : none);
    }
    if (index + 1 == captured) result.graph_launch = add_call("cudaGraphLaunch", step.thread);
  }
  if (trace.threads.size() == 1) trace.threads[0] = "Host";
  result.trace = std::move(builder).finish();
  return result;
}

Trace finish(Outline timed, const Plan& plan) {
  Trace& trace = timed.trace;
  std::vector<std::int64_t> next_start(trace.threads.size(), gpu_span(trace).end_ns);
  for (std::size_t index = plan.steps.size(); index-- > 0;) {
    const Step& step = plan.steps[index];
    std::int64_t& end = next_start[step.thread];
    if (step.action == Action::host_work) {
      trace.ranges.push_back(
          {{end - step.duration_ns, end}, static_cast<std::uint32_t>(trace.names.size()), step.thread});
      trace.names.push_back(step.name);
      end -= step.duration_ns;
    } else {
      end = trace.calls[timed.call_of_step[index]].start_ns;
    }
  }
  return in_time_order(std::move(trace));
}

}  // namespace warpscope::timeline
