#include "record/calibrate.hpp"

#include <algorithm>

#include "gpu/cuda_call.hpp"
#include "timeline/experiment.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;
using E = Experiment;

constexpr double mebibyte = 1 << 20;

double median_us(std::vector<std::int64_t> ns) {
  if (ns.empty()) return 0;
  std::ranges::sort(ns);
  return std::max<double>(ns[ns.size() / 2], 0) / 1e3;
}

double call_us(const Trace& trace, CallKind kind) {
  std::vector<std::int64_t> ns;
  for (const Call& call : trace.calls)
    if (call.kind == kind && call.duration_ns() > 0) ns.push_back(call.duration_ns());
  return median_us(ns);
}

/// Of a trace with one stream: the usual gap before operations of a kind.
double gap_us(const Trace& trace, OperationKind kind) {
  std::vector<std::int64_t> ns;
  for (std::uint32_t index = 1; index < trace.operations.size(); ++index)
    if (trace.work_of(index).kind == kind)
      ns.push_back(trace.operations[index].start_ns - trace.operations[index - 1].end_ns);
  return median_us(ns);
}

double total_us(const Trace& trace) { return static_cast<double>(gpu_span(trace).duration_ns()) / 1e3; }

CopyCurve measure_copies(PlanRunner& runner, E::Memory memory, E::Copies direction) {
  CopyCurve curve;
  for (const double mib : {128.0, 16.0, 1.0, 1.0 / 256}) {  // The largest first, so that memory is allocated once.
    Plan plan = make_plan({.streams = 1, .mib = mib, .host_memory = memory, .kernels = 0, .copies = direction});
    if (!runner.obstacle(plan).empty()) continue;
    // The host is held for the whole of a pageable copy, and the engine for only part of it.
    const Trace trace = runner.run(plan);
    const double held_us = memory == E::Memory::pageable && mib >= 1 ? trace.calls.front().duration_ns() / 1e3 : 0;
    curve.points.insert(curve.points.begin(), {mib * mebibyte, std::max(total_us(trace), held_us)});
  }
  return curve;
}

/// From copies of one size that start together in opposite directions.
double measure_duplex(PlanRunner& runner, const TimingProfile& profile) {
  Plan plan = make_plan({.streams = 2, .mib = 256, .kernels = 0, .copies = E::Copies::in});
  plan.steps[1].work.kind = OperationKind::copy_out;
  const Trace trace = runner.run(plan);
  const std::uint32_t first = trace.operations[0].end_ns < trace.operations[1].end_ns ? 0 : 1;
  const double alone_ns = profile.curve(trace.work_of(first).kind, HostMemory::pinned).ns(trace.work_of(first).bytes);
  return std::clamp(alone_ns / static_cast<double>(trace.operations[first].duration_ns()), 0.5, 1.0);
}

double measure_device_speed(PlanRunner& runner) {
  Plan plan = make_plan({.streams = 1, .mib = 256, .kernels = 0, .copies = E::Copies::in});
  plan.steps[0].work.kind = OperationKind::memset;
  // A copy within the device reads as well as writes, and takes twice as long as this.
  return std::max(1.0, 256 * mebibyte / 1e3 / total_us(runner.run(plan)) / 2);
}

}  // namespace

TimingProfile calibrate(PlanRunner& runner) {
  const auto run = [&](const Experiment& experiment) { return runner.run(make_plan(experiment)); };
  TimingProfile profile;
  profile.device_gb_per_s = measure_device_speed(runner);
  profile.pinned_in = measure_copies(runner, E::Memory::pinned, E::Copies::in);
  profile.pinned_out = measure_copies(runner, E::Memory::pinned, E::Copies::out);
  profile.pageable_in = measure_copies(runner, E::Memory::pageable, E::Copies::in);
  profile.pageable_out = measure_copies(runner, E::Memory::pageable, E::Copies::out);
  profile.managed_in = measure_copies(runner, E::Memory::managed, E::Copies::in);
  profile.managed_out = measure_copies(runner, E::Memory::managed, E::Copies::out);
  if (profile.managed_in.points.empty()) profile.managed_in = profile.pageable_in;
  if (profile.managed_out.points.empty()) profile.managed_out = profile.pageable_out;
  profile.duplex_share = measure_duplex(runner, profile);

  // Kernels of 50 µs let the host run ahead, so that the gaps between them are the device's own.
  const Experiment queued{.streams = 1, .mib = 0, .kernel_ms = 3.2, .kernels = 64};
  const Trace kernels = run(queued);
  profile.device = kernels.devices.front();
  int clock_khz = 0;
  gpu::check(cudaDeviceGetAttribute(&clock_khz, cudaDevAttrClockRate, runner.first_gpu().ordinal));
  profile.sm_ghz = clock_khz / 1e6;
  profile.issue_call_us = call_us(kernels, CallKind::other);
  profile.kernel_gap_us = gap_us(kernels, OperationKind::kernel);
  profile.sync_call_us = median_us({kernels.calls.back().end_ns - kernels.operations.back().end_ns});
  profile.submit_us = std::max(0.0, kernels.operations.front().start_ns / 1e3 - profile.kernel_gap_us);
  profile.empty_kernel_us = total_us(run({.streams = 1, .mib = 0, .kernel_ms = 0, .blocks = 1}));

  Experiment captured = queued;
  captured.graph = E::Switch::on;
  const Trace graph = run(captured);
  profile.graph_gap_us = gap_us(graph, OperationKind::kernel);
  profile.graph_launch_us = call_us(graph, CallKind::other);

  profile.copy_gap_us = gap_us(run({.streams = 1, .mib = 32, .chunks = 16}), OperationKind::copy_out);
  profile.callback_gap_us =
      gap_us(run({.streams = 1, .mib = 0, .chunks = 8, .callback_ms = 0.05}), OperationKind::callback);
  profile.event_call_us = call_us(run({.mib = 0, .chunks = 16, .events = E::Events::chain}), CallKind::record_event);
  return profile;
}

}  // namespace warpscope::record
