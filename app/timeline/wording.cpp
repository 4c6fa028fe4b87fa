#include "timeline/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/counted.hpp"
#include "timeline/chunked.hpp"
#include "timeline/text.hpp"

namespace warpscope::timeline {
namespace {

/// The name with the largest sum.
class Tally {
 public:
  explicit Tally(const Trace& trace) : trace_(trace), sums_(trace.names.size()) {}
  void add(std::uint32_t name, double amount) { sums_[name] += amount; }
  double most() const { return sums_.empty() ? 0 : std::ranges::max(sums_); }
  std::string_view name() const {
    return most() > 0 ? std::string_view(trace_.names[std::ranges::max_element(sums_) - sums_.begin()])
                      : "a synchronize";
  }

 private:
  const Trace& trace_;
  std::vector<double> sums_;
};

void word_pageable(const Trace& trace, const Explanation& explanation, Cause& cause, std::uint64_t count) {
  std::uint64_t bytes = 0;
  double ns = 0;
  for (std::uint32_t index = 0; index < trace.operations.size(); ++index) {
    if (!cause.involved[index]) continue;
    bytes += trace.work_of(index).bytes;
    ns += static_cast<double>(trace.operations[index].duration_ns());
  }
  cause.finding = fmt::format("{} ({} in {}) used pageable memory, which the host must stage while it waits.",
                              counted(count, "copy", "copies"), format_bytes(bytes), format_time(ns));
  if (explanation.remedies.pinned_in.points.empty())
    cause.finding += " This machine's pinned speed is unknown, so the saving counts only the overlap.";
  cause.fix = "Allocate the host buffers with cudaMallocHost (in PyTorch, pin_memory=True).";
}

void word_host_sync(const Trace& trace, const Explanation& explanation, Cause& cause, std::uint64_t count) {
  Tally blocked(trace);
  const std::uint32_t last_issue = trace.operations.back().calls_before;
  for (std::uint32_t index = 0; index + 1 < last_issue; ++index)
    if (std::ranges::count(explanation.costs.schedule.call_edges[index], Reason::host_sync, &Edge::reason) > 0)
      blocked.add(trace.calls[index].name, static_cast<double>(trace.calls[index].duration_ns()));
  cause.finding = fmt::format("The host waited in {} while it had more work to issue, so {} came late.", blocked.name(),
                              counted(count, "operation"));
  switch (classify_call(blocked.name())) {
    case CallKind::blocking_copy:
      cause.fix = "Unless the host needs the data then, use cudaMemcpyAsync and synchronize once at the end.";
      break;
    default:
      cause.fix = blocked.name().find("Free") != std::string_view::npos
                      ? "Reuse the memory, or free it at the end or with cudaFreeAsync."
                      : "Unless the host needs a result then, issue everything first and synchronize once at the end.";
  }
}

void word_launch_bound(const Trace& trace, const Explanation& explanation, Cause& cause, std::uint64_t count) {
  Tally in_calls(trace);
  double between_ns = 0;
  for (std::uint32_t index = trace.operations.front().calls_before; index < trace.operations.back().calls_before;
       ++index) {
    const CallCost& cost = explanation.costs.schedule.call_costs[index];
    between_ns += cost.before_ns;
    in_calls.add(trace.calls[index].name, cost.own_ns);
  }
  const bool in_cuda = in_calls.most() > between_ns;
  cause.finding = fmt::format("The GPU waited for the host to issue {}; the host spent {} in {}.",
                              counted(count, "operation"), format_time(std::max(in_calls.most(), between_ns)),
                              in_cuda ? in_calls.name() : "its own code between calls");
  constexpr std::int64_t launch_sized_ns = 100'000;
  if (in_cuda && in_calls.name().find("lloc") != std::string_view::npos) {
    cause.fix = "Allocate once, before the work starts.";
  } else if (cause.cost_ns < launch_sized_ns * static_cast<std::int64_t>(count)) {
    cause.fix = "Capture the launches in a CUDA graph, or fuse them into fewer, larger kernels.";
  } else {
    cause.fix = "Issue the GPU's work first, and move set-up and first-use loading out of the measured part.";
  }
}

void word_cause(const Trace& trace, const Explanation& explanation, Cause& cause) {
  const std::uint64_t count = std::ranges::count(cause.involved, true);
  const std::string operations = counted(count, "operation");
  switch (cause.kind) {
    case Reason::pageable_memory: word_pageable(trace, explanation, cause, count); break;
    case Reason::host_sync: word_host_sync(trace, explanation, cause, count); break;
    case Reason::launch_bound: word_launch_bound(trace, explanation, cause, count); break;
    case Reason::default_stream:
      cause.finding = fmt::format("{} waited because the default stream and blocking streams take turns.", operations);
      cause.fix = "Create the streams with cudaStreamNonBlocking, or give the default stream's work a stream.";
      break;
    case Reason::same_stream:
      cause.finding = cause.needs_chunks
                          ? "One stream ran copies and kernels in turn while the other engines stood idle; "
                            "this assumes that the work divides into independent chunks."
                          : fmt::format(
                                "{} queued in a stream while engines stood idle; this assumes "
                                "that the pieces of work are independent.",
                                operations);
      cause.fix =
          cause.needs_chunks
              ? fmt::format("Cut it into {} chunks, each with its own stream and asynchronous copies.", what_if_chunks)
              : "Give each independent piece a stream of its own.";
      break;
    case Reason::event_wait:
      cause.finding = fmt::format("{} waited for an event in another stream.", operations);
      cause.fix = "Drop each cudaStreamWaitEvent whose data is not needed, or record its event earlier.";
      break;
    case Reason::copy_engine:
      cause.finding = explanation.remedies.keep_copy_queues
                          ? fmt::format("Copies in opposite directions shared the bus, each at {:.0f}% of its speed.",
                                        100 * explanation.costs.schedule.duplex_share)
                          : fmt::format("{} queued for the one engine that serves each direction.",
                                        counted(count, "copy", "copies"));
      cause.fix = "More streams will not help: move fewer bytes, or keep the data on the GPU.";
      break;
    default:
      cause.finding =
          fmt::format("{} waited for room on SMs that earlier kernels had filled.", counted(count, "kernel"));
      cause.fix = "More streams will not help: kernels overlap only with fewer or smaller blocks.";
  }
  if (cause.partner != Reason::nothing)
    cause.finding += fmt::format(" The saving needs {} removed too.", dashed_name(cause.partner));
}

/// The time of the host callbacks on the critical path. They are no cause, since nothing says what they could be
/// spared.
double critical_callback_ns(const Trace& trace, const Explanation& explanation) {
  double ns = 0;
  for (const std::uint32_t index : explanation.critical_path) {
    const Operation& operation = trace.operations[index];
    if (trace.work_of(index).kind == OperationKind::callback && operation.start_ns >= explanation.span.start_ns &&
        operation.end_ns <= explanation.span.end_ns)
      ns += static_cast<double>(operation.duration_ns());
  }
  return ns;
}

/// The longest wait on the critical path that has no known reason, from when its stream and its call let it start.
std::int64_t unexplained_wait_ns(const Trace& trace, const Explanation& explanation) {
  std::map<std::uint32_t, std::int64_t> ready_ns;
  for (const std::uint32_t index : explanation.critical_path)
    if (explanation.wait_of(index).reason == Reason::unexplained)
      ready_ns[index] = std::max(trace.calls[trace.operations[index].call].end_ns, explanation.span.start_ns);
  for (std::uint32_t index = 0; !ready_ns.empty() && index < trace.operations.size(); ++index)
    if (const auto next = ready_ns.find(explanation.costs.schedule.next_in_stream[index]); next != ready_ns.end())
      next->second = std::max(next->second, trace.operations[index].end_ns);
  std::int64_t longest_ns = 0;
  for (const auto& [index, ns] : ready_ns) longest_ns = std::max(longest_ns, trace.operations[index].start_ns - ns);
  return longest_ns;
}

/// What is no cause comes first, so that a small cause cannot hide it.
std::string summarize(const Trace& trace, const Explanation& explanation) {
  if (explanation.operations == 0) return "No kernel, copy or memset ran.";
  const auto total = static_cast<double>(explanation.total_ns());
  std::string took = fmt::format("{} took {}", counted(explanation.operations, "operation"), format_time(total));
  const double callback_ns = critical_callback_ns(trace, explanation);
  const bool callbacks_matter = callback_ns > 0.1 * total;
  if (callbacks_matter)
    took += fmt::format(", of which {} went to host callbacks, which hold up their streams", format_time(callback_ns));
  const std::int64_t unexplained_ns = unexplained_wait_ns(trace, explanation);
  const bool unexplained_matters = unexplained_ns > (explanation.causes.empty() ? 0 : explanation.causes[0].cost_ns);
  if (unexplained_matters)
    took += fmt::format(", with a wait of {} on the critical path that the trace does not explain",
                        format_time(static_cast<double>(unexplained_ns)));
  if (!explanation.causes.empty()) {
    constexpr std::array fixes{"with pinned memory",
                               "without the host's waits",
                               "without the default stream's turns",
                               "in separate streams",
                               "without the event waits",
                               "if copies did not share the bus",
                               "with room for every kernel at once",
                               "if the host kept the GPU fed"};
    const Cause& worst = explanation.causes.front();
    const auto fix_of = [&](Reason reason) { return fixes.at(static_cast<std::size_t>(reason)); };
    return fmt::format("{}; {}{}{}, about {}.", took, fix_of(worst.kind),
                       worst.partner == Reason::nothing ? "" : " and ",
                       worst.partner == Reason::nothing ? "" : fix_of(worst.partner),
                       format_time(total - static_cast<double>(worst.cost_ns)));
  }
  if (callbacks_matter || unexplained_matters) return took + ".";
  const Usage& usage = explanation.costs.usage;
  if (static_cast<double>(usage.serial_ns) < 1.1 * total)
    return took + ", and no wait was found that is worth removing.";
  return fmt::format("{}, against {} one after another: they overlap well.", took,
                     format_time(static_cast<double>(usage.serial_ns)));
}

void note_missing_facts(const Trace& trace, Explanation& explanation) {
  std::vector<std::string>& notes = explanation.notes;
  if (trace.dropped_records > 0)
    notes.push_back(fmt::format("{} dropped or unfinished, so the timeline has gaps.",
                                counted(trace.dropped_records, "record was", "records were")));
  std::uint64_t no_call = 0, no_memory = 0, no_size = 0, unexplained = 0;
  std::vector<bool> in_use(trace.streams.size());
  for (std::uint32_t index = 0; index < trace.operations.size(); ++index) {
    const Work& work = trace.work_of(index);
    in_use[trace.operations[index].stream] = true;
    no_call += trace.operations[index].call == none;
    no_memory += work.crosses_bus() && work.host_memory == HostMemory::unknown;
    no_size += work.kind == OperationKind::kernel && (work.grid.count() == 0 || work.block.count() == 0 ||
                                                      trace.devices[trace.device_of(index)].sm_count == 0);
    unexplained += explanation.wait_of(index).reason == Reason::unexplained;
  }
  if (explanation.remedies.pinned_in.points.empty() && has_large_copy(trace, HostMemory::pageable) &&
      std::ranges::count(explanation.causes, Reason::pageable_memory, &Cause::kind) == 0)
    notes.emplace_back(
        "The trace lacks this machine's speed with pinned memory, so what its pageable copies cost cannot be judged.");
  const auto lacks = [&](std::uint64_t count, const char* fact, const char* one, const char* many, const char* causes) {
    if (count > 0)
      notes.push_back(fmt::format("The trace lacks {} of {}, so {} cannot be judged there.", fact,
                                  counted(count, one, many), causes));
  };
  lacks(no_call, "the host call", "operation", "operations", "host-sync and launch-bound");
  lacks(no_memory, "the kind of host memory", "copy", "copies", "pageable-memory");
  lacks(no_size, "the grid or the device's size", "kernel", "kernels", "gpu-full");
  lacks(std::ranges::count_if(
            trace.calls, [](const Call& call) { return call.kind == CallKind::wait_event && call.stream == none; }),
        "the stream and event", "cudaStreamWaitEvent call", "cudaStreamWaitEvent calls", "event-wait");
  std::uint64_t no_kind = 0;
  for (std::size_t stream = 0; stream < in_use.size(); ++stream)
    no_kind += in_use[stream] && trace.streams[stream].kind == StreamKind::unknown;
  if (std::ranges::count(in_use, true) > 1) lacks(no_kind, "the flags", "stream", "streams", "default-stream");
  if (unexplained > 0)
    notes.push_back(
        fmt::format("{} just after another ended, for no reason that the trace gives; every what-if keeps that order.",
                    counted(unexplained, "operation started", "operations started")));
  if (unexplained > 0 && std::cmp_greater(std::ranges::count(in_use, true), hardware_queues))
    notes.back() += fmt::format(
        " More than {} streams share hardware queues, which can cause this: issue breadth first, "
        "or raise CUDA_DEVICE_MAX_CONNECTIONS.",
        hardware_queues);
}

}  // namespace

void put_into_words(const Trace& trace, Explanation& explanation) {
  for (Cause& cause : explanation.causes) word_cause(trace, explanation, cause);
  explanation.summary = summarize(trace, explanation);
  explanation.notes.insert(explanation.notes.begin(), trace.notes.begin(), trace.notes.end());
  note_missing_facts(trace, explanation);
}

std::string_view describe_wait(Reason reason) {
  constexpr std::array phrases{"for the host, held up by a pageable copy",
                               "for the host, held up by a synchronize",
                               "for its turn with the default stream",
                               "for earlier work in its stream",
                               "for an event",
                               "for a copy engine",
                               "for room on the SMs",
                               "for the host to issue it",
                               "for a reason that the trace does not give",
                               "for nothing that the trace shows"};
  return phrases.at(static_cast<std::size_t>(reason));
}

}  // namespace warpscope::timeline
