#include "timeline/replay.hpp"

#include <cassert>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "timeline/engines.hpp"

namespace warpscope::timeline {
namespace {

using What = Agenda::What;

class Replay final : EngineClient {
 public:
  Replay(const Trace& trace, const Schedule& schedule, Reasons removed, const Remedies& remedies, Trace* timed)
      : trace_(trace),
        schedule_(schedule),
        removed_(removed),
        remedies_(remedies),
        timed_(timed),
        states_(trace.operations.size()),
        queues_(trace.streams.size()),
        threads_(trace.threads.size()),
        next_of_thread_(trace.threads.size() > 1 ? trace.calls.size() : 0) {
    const bool has_priorities = std::ranges::any_of(trace.streams, [](const Stream& s) { return s.priority != 0; });
    for (std::size_t device = 0; device < trace.devices.size(); ++device) {
      buses_.emplace_back(agenda_, client(), removed.has(Reason::copy_engine) ? 1 : schedule.duplex_share);
      pools_.emplace_back(agenda_, client(), trace, has_priorities);
    }
    for (std::uint32_t index = trace.operations.size(); index-- > 0;) {
      Queue& queue = queues_[trace.operations[index].stream];
      queue.to_admit = queue.to_retire = index;
    }
    for (const std::uint32_t next : schedule.next_in_hardware_queue)
      if (next != none) states_[next].behind = true;
    for (std::uint32_t index = trace.calls.size(); index-- > 0;) {
      const std::uint32_t next = std::exchange(threads_[trace.calls[index].thread].call, index);
      if (!next_of_thread_.empty()) next_of_thread_[index] = next;
    }
  }

  std::int64_t run(const std::stop_token& stop) {
    for (std::uint32_t stream = 0; stream < queues_.size(); ++stream) {
      if (queues_[stream].to_admit != none) states_[queues_[stream].to_admit].has_turn = true;
      admit(stream);
    }
    for (std::uint32_t thread = 0; thread < threads_.size(); ++thread) approach_call(thread);
    for (std::uint64_t turn = 0; !agenda_.empty(); ++turn) {
      if (turn % 65536 == 0) throw_if_cancelled(stop);
      handle(agenda_.take());
    }
    assert(std::ranges::all_of(queues_, [](const Queue& queue) { return queue.to_retire == none; }));
    return std::max<std::int64_t>(span_.duration_ns(), 0);
  }

 private:
  struct State {
    bool submitted : 1, admitted : 1, has_turn : 1, ended : 1;
    /// An earlier kernel of its hardware queue has yet to start; it has nothing else to wait for.
    bool behind : 1, parked : 1;
  };
  struct Waiter {
    std::uint32_t on;
    bool is_thread;
    std::uint32_t index;
    friend auto operator<=>(const Waiter&, const Waiter&) = default;
  };
  /// A stream admits its operations in order, as their waits on the host and on other streams end.
  struct Queue {
    std::uint32_t to_admit = none;
    std::uint32_t to_retire = none;
    bool asleep = false;
    std::priority_queue<Waiter, std::vector<Waiter>, std::greater<>> waiters;
  };
  struct Thread {
    std::uint32_t call = none;
    /// No operation before this one belongs to `call` or a later call.
    std::uint32_t operation = 0;
    bool in_pageable_copy = false;
    std::vector<std::uint32_t> followers;
  };

  EngineClient& client() { return *this; }
  bool now_pinned(const Work& work) const { return removed_.has(Reason::pageable_memory) && work.is_pageable_copy(); }
  bool is_inward(std::uint32_t operation) const { return trace_.work_of(operation).kind == OperationKind::copy_in; }

  Job job(std::uint32_t operation) const override {
    const OperationCost& cost = schedule_.operation_costs[operation];
    const Work& work = trace_.work_of(operation);
    Job job{operation, cost.gap_ns, static_cast<double>(cost.alone_ns)};
    if (now_pinned(work)) {
      const CopyCurve& pinned = is_inward(operation) ? remedies_.pinned_in : remedies_.pinned_out;
      if (!pinned.points.empty()) job.alone_ns = std::min(job.alone_ns, pinned.ns(work.bytes));
      job.gap_ns = std::min(job.gap_ns, remedies_.issue_call_ns);
    }
    if (removed_.has(Reason::launch_bound) && work.kind == OperationKind::kernel && job.gap_ns < slack_ns)
      job.gap_ns = std::min(job.gap_ns, remedies_.graph_gap_ns);
    return job;
  }

  void started(std::uint32_t operation, std::int64_t time_ns) override {
    if (trace_.work_of(operation).kind != OperationKind::callback) span_.start_ns = std::min(span_.start_ns, time_ns);
    if (timed_ != nullptr) timed_->operations[operation].start_ns = time_ns;
  }

  void handle(const Agenda::Entry& entry) {
    const std::uint32_t index = entry.index;
    switch (entry.what) {
      case What::end: end(index); break;
      case What::copy_end:
        if (buses_[trace_.device_of(index)].end(entry, is_inward(index))) end(index);
        break;
      case What::blocks_end:
        if (pools_[trace_.device_of(index)].end(entry)) end(index);
        break;
      case What::submit: submit(index); break;
      case What::wake_stream: wake(index); break;
      case What::begin_call: begin_call(index); break;
      case What::end_call: end_call(index); break;
    }
  }

  /// False, with the waiter signed up, where the edge still holds.
  bool passes(const Edge& edge, bool is_thread, std::uint32_t index) {
    Queue& queue = queues_[trace_.operations[edge.on].stream];
    if (queue.to_retire > edge.on) return true;
    queue.waiters.push({edge.on, is_thread, index});
    return false;
  }

  bool holds(const Edge& edge, std::uint32_t operation) const {
    if (!removed_.has(edge.reason)) return true;
    if (edge.reason != Reason::event_wait || !remedies_.keep_data_flow) return false;
    const OperationKind from = trace_.work_of(edge.on).kind;
    const OperationKind to = trace_.work_of(operation).kind;
    return (from == OperationKind::copy_in && to == OperationKind::kernel) ||
           (from == OperationKind::kernel && to == OperationKind::copy_out);
  }

  bool may_admit(std::uint32_t index) {
    const Operation& operation = trace_.operations[index];
    if (operation.call == none) {
      const OperationCost& cost = schedule_.operation_costs[index];
      const double early_ns = static_cast<double>(operation.start_ns - agenda_.now()) - cost.gap_ns;
      if (cost.submit_ns > 0 && early_ns >= 1) {
        agenda_.add(early_ns, What::wake_stream, operation.stream);
        return false;
      }
    }
    for (const Edge& edge : schedule_.operation_edges[index])
      if (holds(edge, index) && !passes(edge, false, operation.stream)) return false;
    if (schedule_.waits.empty() || schedule_.waits[index].reason != Reason::unexplained) return true;
    return schedule_.waits[index].on >= index || passes(schedule_.waits[index], false, operation.stream);
  }

  void admit(std::uint32_t stream) {
    Queue& queue = queues_[stream];
    while (queue.to_admit != none && !queue.asleep) {
      const std::uint32_t index = queue.to_admit;
      State& state = states_[index];
      if (!state.submitted && trace_.operations[index].call != none) return;
      if (!may_admit(index)) {
        queue.asleep = true;
        return;
      }
      queue.to_admit = schedule_.next_in_stream[index];
      state.admitted = true;
      if (removed_.has(Reason::same_stream) && remedies_.starts_piece[index]) state.has_turn = true;
      if (state.has_turn) start(index);
    }
  }

  void wake(std::uint32_t stream) {
    queues_[stream].asleep = false;
    admit(stream);
  }

  void submit(std::uint32_t operation) {
    states_[operation].submitted = true;
    admit(trace_.operations[operation].stream);
  }

  void start(std::uint32_t operation) {
    states_[operation].parked = true;
    while (operation != none && states_[operation].parked && !states_[operation].behind) {
      hand_to_engine(operation);
      operation = schedule_.next_in_hardware_queue.empty() ? none : schedule_.next_in_hardware_queue[operation];
      if (operation != none) states_[operation].behind = false;
    }
  }

  void hand_to_engine(std::uint32_t operation) {
    const Work& work = trace_.work_of(operation);
    if (work.kind == OperationKind::kernel && !removed_.has(Reason::gpu_full)) {
      pools_[trace_.device_of(operation)].add(operation);
    } else if (work.crosses_bus() && (!removed_.has(Reason::copy_engine) || remedies_.keep_copy_queues)) {
      buses_[trace_.device_of(operation)].add(operation, is_inward(operation));
    } else {
      const Job timer = job(operation);
      // The driver runs all callbacks on one thread.
      const bool callback = work.kind == OperationKind::callback;
      const double delay_ns = timer.gap_ns + (callback ? std::max(callbacks_end_ns_ - agenda_.now(), 0L) : 0L);
      if (callback) callbacks_end_ns_ = agenda_.now() + std::llround(delay_ns + timer.alone_ns);
      started(operation, agenda_.now() + std::llround(delay_ns));
      agenda_.add(delay_ns + timer.alone_ns, What::end, operation);
    }
  }

  void end(std::uint32_t operation) {
    if (trace_.work_of(operation).kind != OperationKind::callback) span_.end_ns = agenda_.now();
    if (timed_ != nullptr) {
      Span& span = timed_->operations[operation];
      span = {std::min(span.start_ns, agenda_.now()), agenda_.now()};
    }
    states_[operation].ended = true;
    Queue& queue = queues_[trace_.operations[operation].stream];
    while (queue.to_retire != none && states_[queue.to_retire].ended)
      queue.to_retire = schedule_.next_in_stream[queue.to_retire];

    if (const std::uint32_t next = schedule_.next_in_stream[operation]; next != none && !states_[next].has_turn) {
      states_[next].has_turn = true;
      if (states_[next].admitted) start(next);
    }
    while (!queue.waiters.empty() && queue.waiters.top().on < queue.to_retire) {
      const Waiter waiter = queue.waiters.top();
      queue.waiters.pop();
      waiter.is_thread ? block_call(waiter.index) : wake(waiter.index);
    }
  }

  void approach_call(std::uint32_t thread) {
    const std::uint32_t call = threads_[thread].call;
    if (call == none) return;
    const CallCost& cost = schedule_.call_costs[call];
    if (cost.after != none) {
      if (Thread& leader = threads_[trace_.calls[cost.after].thread]; leader.call <= cost.after) {
        leader.followers.push_back(thread);
        return;
      }
    }
    agenda_.add(removed_.has(Reason::launch_bound) ? 0 : cost.before_ns, What::begin_call, thread);
  }

  /// What becomes of host time that a call spends, beyond waiting.
  double host_time(const Thread& thread, double ns) const {
    if (thread.in_pageable_copy)
      return removed_.has(Reason::pageable_memory) ? std::min(ns, remedies_.issue_call_ns) : ns;
    if (!removed_.has(Reason::launch_bound)) return ns;
    return trace_.calls[thread.call].kind == CallKind::other ? 0 : std::min<double>(ns, slack_ns);
  }

  void begin_call(std::uint32_t index) {
    Thread& thread = threads_[index];
    if (timed_ != nullptr) timed_->calls[thread.call].start_ns = agenda_.now();
    const std::span<const Operation> operations(trace_.operations);
    if (thread.operation < operations.size() && operations[thread.operation].calls_before <= thread.call)
      thread.operation =
          std::ranges::upper_bound(operations, thread.call, {}, &Operation::calls_before) - operations.begin();
    thread.in_pageable_copy = false;
    for (std::uint32_t& at = thread.operation; at < operations.size() && operations[at].calls_before == thread.call + 1;
         ++at) {
      if (operations[at].call == none) continue;
      thread.in_pageable_copy = trace_.work_of(at).is_pageable_copy();
      const double delay_ns = host_time(thread, schedule_.operation_costs[at].submit_ns);
      delay_ns > 0 ? agenda_.add(delay_ns, What::submit, at) : submit(at);
    }
    block_call(index);
  }

  void block_call(std::uint32_t index) {
    const Thread& thread = threads_[index];
    for (const Edge& edge : schedule_.call_edges[thread.call])
      if (!removed_.has(edge.reason) && !passes(edge, true, index)) return;
    agenda_.add(host_time(thread, schedule_.call_costs[thread.call].own_ns), What::end_call, index);
  }

  void end_call(std::uint32_t index) {
    Thread& thread = threads_[index];
    if (timed_ != nullptr) timed_->calls[thread.call].end_ns = agenda_.now();
    if (next_of_thread_.empty()) {
      thread.call = thread.call + 1 < trace_.calls.size() ? thread.call + 1 : none;
    } else {
      thread.call = next_of_thread_[thread.call];
    }
    approach_call(index);
    for (const std::uint32_t follower : std::exchange(thread.followers, {})) approach_call(follower);
  }

  const Trace& trace_;
  const Schedule& schedule_;
  const Reasons removed_;
  const Remedies& remedies_;
  Trace* timed_;

  Agenda agenda_;
  std::vector<State> states_;
  std::vector<Queue> queues_;
  std::vector<Thread> threads_;
  /// By call. Empty where one thread makes them all.
  std::vector<std::uint32_t> next_of_thread_;
  /// By device.
  std::vector<CopyEngines> buses_;
  std::vector<SmPool> pools_;
  std::int64_t callbacks_end_ns_ = 0;
  Span span_{std::numeric_limits<std::int64_t>::max(), 0};
};

}  // namespace

std::int64_t replay(const Trace& trace, const Schedule& schedule, Reasons removed, const Remedies& remedies,
                    Trace* timed, const std::stop_token& stop) {
  return Replay(trace, schedule, removed, remedies, timed).run(stop);
}

}  // namespace warpscope::timeline
