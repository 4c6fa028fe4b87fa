#include "timeline/costs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.hpp"

namespace warpscope::timeline {
namespace {

constexpr std::int64_t long_ago = std::numeric_limits<std::int64_t>::min() / 2;
/// What the gap before an operation is taken to be where the host, not the device, set its start.
constexpr std::int64_t usual_gap_ns = 1'500;
/// A thread that was quiet for longer than this, while another made calls, is taken to have waited for that one.
constexpr std::int64_t handover_ns = 100'000;
/// More than a device can run at once. Further operations keep their recorded durations.
constexpr std::size_t max_running = 192;

/// Fills in the calls' costs, and for each operation what last held up the thread that issued it.
void measure_calls(const Trace& trace, Schedule& schedule) {
  struct Thread {
    std::int64_t free_ns = 0;
    Edge last_wait{none, Reason::launch_bound};
  };
  std::vector<Thread> threads(trace.threads.size());
  schedule.call_costs.resize(trace.calls.size());
  schedule.waits.resize(trace.operations.size());
  std::uint32_t operation = 0;
  for (std::uint32_t index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    Thread& thread = threads[call.thread];
    for (; operation < trace.operations.size() && trace.operations[operation].calls_before <= index + 1; ++operation) {
      if (trace.operations[operation].call != index) continue;
      schedule.waits[operation] = thread.last_wait;
      thread.last_wait.reason = Reason::launch_bound;
    }

    CallCost& cost = schedule.call_costs[index];
    if (index > 0 && call.start_ns - thread.free_ns > handover_ns) {
      const Call& other = trace.calls[index - 1];
      if (other.thread != call.thread && other.end_ns > thread.free_ns && other.end_ns <= call.start_ns) {
        cost.after = index - 1;
        thread.free_ns = other.end_ns;
      }
    }
    cost.before_ns = std::max<std::int64_t>(call.start_ns - thread.free_ns, 0);
    thread.free_ns = std::max(thread.free_ns, call.start_ns);
    for (const Edge& edge : schedule.call_edges[index]) {
      if (trace.operations[edge.on].end_ns <= thread.free_ns) continue;
      thread.free_ns = trace.operations[edge.on].end_ns;
      thread.last_wait = edge;
    }
    cost.own_ns = std::max<std::int64_t>(call.end_ns - thread.free_ns, 0);
    thread.free_ns = std::max(thread.free_ns, call.end_ns);
  }
}

/// Walks the operations in order of their starts, keeping track of what runs on each device.
class Sweep {
 public:
  /// How long a copy shared the bus with one in the other direction.
  struct Duplex {
    std::uint32_t operation;
    std::int64_t ns;
  };

  Sweep(const Trace& trace, Costs& costs)
      : trace_(trace), costs_(costs), devices_(trace.devices.size()), previous_(trace.operations.size(), none) {
    costs.schedule.operation_costs.resize(trace.operations.size());
    costs.company.resize(trace.operations.size());
    for (std::uint32_t index = 0; index < trace.operations.size(); ++index)
      if (const std::uint32_t next = costs.schedule.next_in_stream[index]; next != none) previous_[next] = index;
  }

  /// One for every copy across the bus.
  std::vector<Duplex> run(const std::stop_token& stop) && {
    for (const std::uint32_t index : operations_by_start(trace_)) {
      if (index % 65536 == 0) throw_if_cancelled(stop);
      DeviceState& device = devices_[trace_.device_of(index)];
      advance(device, trace_.operations[index].start_ns);
      measure_wait(device, index);
      begin(device, index);
    }
    for (DeviceState& device : devices_) advance(device, std::numeric_limits<std::int64_t>::max());
    return std::move(duplex_);
  }

 private:
  struct Running {
    std::uint32_t operation;
    OperationKind kind;
    /// Time before `from_ns` was spent behind an operation that the model has it follow.
    std::int64_t from_ns, end_ns;
    /// The share of the SMs that it can use.
    double demand = 0;
    bool one_wave = false;
    double alone_ns = 0;
    std::int64_t duplex_ns = 0;
    std::int64_t starved_until_ns = long_ago;
  };
  struct Moment {
    std::int64_t time_ns = long_ago;
    std::uint32_t operation = none;
  };
  struct DeviceState {
    std::int64_t now_ns = 0;
    std::vector<Running> running;
    Moment last_end, last_full;
    /// By direction, inward second.
    std::array<Moment, 2> engine_free;
  };

  void account(DeviceState& device, std::int64_t until_ns) {
    std::array<int, 6> counts{};
    for (const Running& running : device.running) ++counts.at(static_cast<std::size_t>(running.kind));
    const auto has = [&](OperationKind kind) { return counts.at(static_cast<std::size_t>(kind)) > 0; };
    const bool in = has(OperationKind::copy_in);
    const bool out = has(OperationKind::copy_out);
    const auto on_gpu = std::ssize(device.running) - counts.at(static_cast<std::size_t>(OperationKind::callback));

    double room = 1;
    for (Running& running : device.running) {
      const std::int64_t ns = until_ns - std::max(device.now_ns, running.from_ns);
      if (ns <= 0) continue;
      if (in && out) running.duplex_ns += ns;
      const double share = std::min(room, running.demand);
      room -= share;
      const bool starved = share < running.demand * 0.999;
      running.alone_ns += static_cast<double>(ns) * (starved ? share / running.demand : 1);
      if (starved) running.starved_until_ns = until_ns;
      if (share > 0 && room < 0.001) device.last_full = {until_ns, running.operation};
    }

    if (on_gpu > 1) {
      const bool few = room >= 0.5 && on_gpu == counts.at(static_cast<std::size_t>(OperationKind::kernel));
      for (const Running& running : device.running) {
        Company& company = costs_.company[running.operation];
        company = std::max(company, few ? Company::few_kernels : Company::more);
      }
    }

    const std::int64_t ns = until_ns - device.now_ns;
    Usage& usage = costs_.usage;
    usage.busy_ns += on_gpu > 0 ? ns : 0;
    usage.overlap_ns += on_gpu > 1 ? ns : 0;
    usage.hidden_copy_ns += has(OperationKind::kernel) && (in || out) ? ns : 0;
    usage.kernel_ns += has(OperationKind::kernel) ? ns : 0;
    usage.full_ns += room < 0.001 ? ns : 0;
    usage.copy_in_ns += in ? ns : 0;
    usage.copy_out_ns += out ? ns : 0;
  }

  void end(DeviceState& device, const Running& running) {
    device.last_end = {running.end_ns, running.operation};
    // The last blocks of a kernel that waited for room show how long each of its blocks takes.
    const bool last_blocks_tell = running.one_wave && running.starved_until_ns != long_ago &&
                                  running.starved_until_ns < running.end_ns - slack_ns;
    costs_.schedule.operation_costs[running.operation].alone_ns =
        last_blocks_tell ? running.end_ns - running.starved_until_ns : std::llround(running.alone_ns);
    if (trace_.work_of(running.operation).crosses_bus()) duplex_.push_back({running.operation, running.duplex_ns});
  }

  void advance(DeviceState& device, std::int64_t to_ns) {
    while (!device.running.empty()) {
      const auto first = std::ranges::min_element(device.running, {}, &Running::end_ns);
      const std::int64_t until_ns = std::min(first->end_ns, to_ns);
      if (until_ns > device.now_ns) account(device, until_ns);
      device.now_ns = until_ns;
      if (first->end_ns > to_ns) break;
      end(device, *first);
      device.running.erase(first);
    }
    device.now_ns = to_ns;
  }

  void begin(DeviceState& device, std::uint32_t index) {
    const Operation& operation = trace_.operations[index];
    const Work& work = trace_.work_of(index);
    Running running{index, work.kind, operation.start_ns, operation.end_ns};
    if (previous_[index] != none)
      running.from_ns = std::max(running.from_ns, trace_.operations[previous_[index]].end_ns);
    if (work.crosses_bus()) {
      Moment& engine = device.engine_free.at(work.kind == OperationKind::copy_in);
      running.from_ns = std::max(running.from_ns, engine.time_ns);
      if (operation.end_ns >= engine.time_ns) engine = {operation.end_ns, index};
    } else if (work.kind == OperationKind::kernel) {
      const std::uint64_t capacity = resident_blocks(work, trace_.devices[trace_.device_of(index)]);
      running.one_wave = work.grid.count() <= capacity && capacity > 0;
      running.demand = running.one_wave ? static_cast<double>(work.grid.count()) / static_cast<double>(capacity) : 1;
    }
    if (work.kind == OperationKind::callback) last_callback_ = {operation.end_ns, index};
    costs_.schedule.operation_costs[index].alone_ns = operation.duration_ns();
    if (device.running.size() < max_running) device.running.push_back(running);
  }

  /// The last thing on the device that the operation had to wait for, and when that ended.
  std::pair<Edge, std::int64_t> device_wait(const DeviceState& device, std::uint32_t index) const {
    std::pair<Edge, std::int64_t> last{{}, long_ago};
    const auto consider = [&](Edge edge, std::int64_t time_ns) {
      time_ns = std::min(time_ns, trace_.operations[index].start_ns);
      if (time_ns > last.second) last = {edge, time_ns};
    };
    if (const std::uint32_t previous = previous_[index]; previous != none)
      consider({previous, Reason::same_stream}, trace_.operations[previous].end_ns);
    for (const Edge& edge : costs_.schedule.operation_edges[index]) consider(edge, trace_.operations[edge.on].end_ns);
    const Work& work = trace_.work_of(index);
    if (work.crosses_bus()) {
      const Moment& engine = device.engine_free.at(work.kind == OperationKind::copy_in);
      consider({engine.operation, Reason::copy_engine}, engine.time_ns);
    } else if (work.kind == OperationKind::kernel) {
      consider({device.last_full.operation, Reason::gpu_full}, device.last_full.time_ns);
    } else if (work.kind == OperationKind::callback) {
      consider({last_callback_.operation, Reason::nothing}, last_callback_.time_ns);
    }
    return last;
  }

  void measure_wait(const DeviceState& device, std::uint32_t index) {
    const Operation& operation = trace_.operations[index];
    const std::int64_t start_ns = operation.start_ns;
    OperationCost& cost = costs_.schedule.operation_costs[index];
    auto [wait, ready_ns] = device_wait(device, index);
    if (operation.call == none) {
      const bool follows = start_ns - ready_ns <= slack_ns;
      costs_.schedule.waits[index] = follows ? wait : Edge{};
      cost.gap_ns = follows ? start_ns - ready_ns : 0;
      cost.submit_ns = follows ? 0 : 1;
      return;
    }

    const Call& call = trace_.calls[operation.call];
    const std::int64_t called_ns = std::min(call.start_ns, start_ns);
    std::int64_t issued_ns = std::min(call.end_ns, start_ns);
    // A call that blocks had handed its work over long before it returned.
    if (call.end_ns > start_ns && ready_ns > called_ns && start_ns - ready_ns <= slack_ns) issued_ns = called_ns;
    const Moment& ended = device.last_end;
    if (start_ns - std::max(ready_ns, issued_ns) > slack_ns && start_ns - ended.time_ns <= slack_ns &&
        ended.operation < index) {
      wait = {ended.operation, Reason::unexplained};
      ready_ns = ended.time_ns;
    }
    if (ready_ns >= issued_ns) {
      costs_.schedule.waits[index] = wait;
      cost.gap_ns = start_ns - ready_ns;
      cost.submit_ns = issued_ns - called_ns;
    } else {
      const std::int64_t gap_ns = std::min(usual_gap_ns, start_ns - std::max(ready_ns, called_ns));
      cost.gap_ns = gap_ns;
      cost.submit_ns = start_ns - gap_ns - called_ns;
    }
  }

  const Trace& trace_;
  Costs& costs_;
  std::vector<DeviceState> devices_;
  std::vector<std::uint32_t> previous_;
  std::vector<Duplex> duplex_;
  /// One thread runs the callbacks of every device.
  Moment last_callback_;
};

/// The speed of the trace's own large pinned copies in one direction, from those that had the bus to themselves.
CopyCurve own_pinned_speed(const Trace& trace, const std::vector<Sweep::Duplex>& copies, OperationKind direction) {
  double bytes = 0;
  double ns = 0;
  for (const auto [index, duplex_ns] : copies) {
    const Work& work = trace.work_of(index);
    const std::int64_t duration_ns = trace.operations[index].duration_ns();
    if (work.kind != direction || work.host_memory != HostMemory::pinned || work.bytes < large_copy_bytes ||
        duplex_ns * 20 > duration_ns)
      continue;
    bytes += static_cast<double>(work.bytes);
    ns += static_cast<double>(duration_ns);
  }
  constexpr double small_bytes = 4096;
  constexpr double small_us = 1;
  if (bytes == 0) {
    // A second's worth, at the speed that was measured beside the run.
    bytes = 1e6 * static_cast<double>(direction == OperationKind::copy_in ? trace.pinned_in_mb_per_s
                                                                          : trace.pinned_out_mb_per_s);
    ns = 1e9;
  }
  if (bytes == 0) return {};
  return {{{small_bytes, small_us}, {bytes, std::max(ns / 1e3, small_us)}}};
}

/// Finds how much opposite copies slowed each other, and takes that out of their durations.
void measure_bus(const Trace& trace, const std::vector<Sweep::Duplex>& copies,
                 const std::optional<TimingProfile>& profile, Costs& costs) {
  const CopyCurve in = own_pinned_speed(trace, copies, OperationKind::copy_in);
  const CopyCurve out = own_pinned_speed(trace, copies, OperationKind::copy_out);
  const auto best = [&](const CopyCurve& own, const CopyCurve& opposite, CopyCurve TimingProfile::* listed) {
    if (!own.points.empty()) return own;
    return opposite.points.empty() && profile ? (*profile).*listed : opposite;
  };
  costs.pinned_in = best(in, out, &TimingProfile::pinned_in);
  costs.pinned_out = best(out, in, &TimingProfile::pinned_out);

  double shared_ns = 0;
  double progress_ns = 0;
  for (const auto [index, duplex_ns] : copies) {
    const Work& work = trace.work_of(index);
    const CopyCurve& speed = work.kind == OperationKind::copy_in ? costs.pinned_in : costs.pinned_out;
    if (work.host_memory != HostMemory::pinned || work.bytes < large_copy_bytes || speed.points.empty() ||
        duplex_ns * 4 < trace.operations[index].duration_ns())
      continue;
    shared_ns += static_cast<double>(duplex_ns);
    progress_ns += speed.ns(work.bytes) - static_cast<double>(trace.operations[index].duration_ns() - duplex_ns);
  }
  double& share = costs.schedule.duplex_share;
  share = profile ? profile->duplex_share : 1;
  if (shared_ns > 0) share = std::clamp(progress_ns / shared_ns, 0.5, 1.0);
  for (const auto [index, duplex_ns] : copies)
    costs.schedule.operation_costs[index].alone_ns -= std::llround(static_cast<double>(duplex_ns) * (1 - share));
}

}  // namespace

Costs measure_costs(const Trace& trace, const std::optional<TimingProfile>& profile, const std::stop_token& stop) {
  Costs costs{link(trace)};
  measure_calls(trace, costs.schedule);
  measure_bus(trace, Sweep(trace, costs).run(stop), profile, costs);
  for (std::uint32_t index = 0; index < trace.operations.size(); ++index)
    if (trace.work_of(index).kind != OperationKind::callback)
      costs.usage.serial_ns += std::min(costs.schedule.operation_costs[index].alone_ns,
                                        std::numeric_limits<std::int64_t>::max() - costs.usage.serial_ns);
  return costs;
}

}  // namespace warpscope::timeline
