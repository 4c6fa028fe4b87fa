#include "timeline/schedule.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

namespace warpscope::timeline {
namespace {

/// The driver puts a pageable upload of up to this size in its command buffer, and returns.
constexpr std::uint64_t inline_upload_bytes = 64 << 10;
/// Keeps the edges of a trace with very many streams in proportion to its length.
constexpr std::size_t max_edges_of_a_wait = 256;

class Linker {
 public:
  explicit Linker(const Trace& trace)
      : trace_(trace), streams_(trace.streams.size()), legacy_(trace.devices.size()), synced_(trace.threads.size()) {
    for (const Call& call : trace.calls)
      if (call.record != none) events_[call.record];
  }

  Schedule link() && {
    const auto count = static_cast<std::uint32_t>(trace_.operations.size());
    result_.next_in_stream.assign(count, none);
    result_.operation_edges.reserve(count);
    result_.call_edges.reserve(trace_.calls.size());
    for (std::uint32_t call = 0; call <= trace_.calls.size(); ++call) {
      const std::uint32_t first = issued_;
      for (; issued_ < count && trace_.operations[issued_].calls_before <= call; ++issued_) add_operation(issued_);
      if (call > 0) add_call(call - 1, first);
    }
    return std::move(result_);
  }

 private:
  struct StreamState {
    std::uint32_t tail = none;
    /// What its next operation must wait for.
    std::vector<Edge> pending;
    /// The turn of the default stream that it has waited for.
    std::uint32_t legacy_turn = 0;
    std::list<std::uint32_t>::iterator recency;
  };
  struct LegacyState {
    std::uint32_t stream = none;
    std::uint32_t turn = 0;
    /// It has waited for the blocking streams' operations before this one.
    std::uint32_t covered = 0;
  };

  /// A thread has waited for every operation before `covered`, and for those before `issued` that ended by `end_ns`.
  struct LastSync {
    std::uint32_t covered = 0;
    std::uint32_t issued = 0;
    std::int64_t end_ns = 0;
  };

  void merge(std::vector<Edge>& edges, Edge edge) const {
    const auto same = std::ranges::find_if(edges, [&](const Edge& old) {
      return old.reason == edge.reason && trace_.operations[old.on].stream == trace_.operations[edge.on].stream;
    });
    if (same != edges.end()) {
      same->on = std::max(same->on, edge.on);
    } else if (edges.size() < max_edges_of_a_wait) {
      edges.push_back(edge);
    }
  }

  /// Adds to `edges` all that must end before the stream is idle.
  void add_frontier(std::vector<Edge>& edges, std::uint32_t stream, Reason reason) const {
    const StreamState& state = streams_[stream];
    if (state.tail != none) merge(edges, {state.tail, reason});
    if (&edges != &state.pending)
      for (const Edge& edge : state.pending) merge(edges, {edge.on, reason});
  }

  /// Visits the streams that have an operation numbered `first` or later.
  void for_recent_streams(std::uint32_t first, auto visit) const {
    std::size_t visited = 0;
    for (const std::uint32_t stream : recent_) {
      if (streams_[stream].tail < first || ++visited > max_edges_of_a_wait) return;
      visit(stream);
    }
  }

  /// The legacy default stream and the blocking streams of its device take turns.
  void take_turns(std::uint32_t stream) {
    const Stream& facts = trace_.streams[stream];
    LegacyState& legacy = legacy_[facts.device];
    StreamState& state = streams_[stream];
    if (facts.kind == StreamKind::legacy_default) {
      for_recent_streams(legacy.covered, [&](std::uint32_t other) {
        if (trace_.streams[other].kind == StreamKind::blocking && trace_.streams[other].device == facts.device)
          add_frontier(state.pending, other, Reason::default_stream);
      });
      legacy = {stream, legacy.turn + 1, issued_};
    } else if (facts.kind == StreamKind::blocking && state.legacy_turn != legacy.turn) {
      add_frontier(state.pending, legacy.stream, Reason::default_stream);
      state.legacy_turn = legacy.turn;
    }
  }

  bool ended_by(std::uint32_t operation, std::int64_t time_ns) const {
    return trace_.operations[operation].end_ns <= time_ns + slack_ns;
  }

  void add_operation(std::uint32_t index) {
    const Operation& operation = trace_.operations[index];
    StreamState& state = streams_[operation.stream];
    take_turns(operation.stream);
    for (const Edge& edge : state.pending)
      if (trace_.operations[edge.on].stream != operation.stream && ended_by(edge.on, operation.start_ns))
        result_.operation_edges.add(edge);
    result_.operation_edges.close_item();
    state.pending.clear();

    if (state.tail == none) {
      state.recency = recent_.insert(recent_.begin(), operation.stream);
    } else {
      result_.next_in_stream[state.tail] = index;
      recent_.splice(recent_.begin(), recent_, state.recency);
    }
    state.tail = index;
    if (index > 0 && operation.call != none && operation.call == trace_.operations[index - 1].call &&
        operation.stream != trace_.operations[index - 1].stream)
      has_graphs_ = true;
  }

  void block_on_copy(std::uint32_t call_index, std::uint32_t index) {
    const Call& call = trace_.calls[call_index];
    const Operation& copy = trace_.operations[index];
    const Work& work = trace_.work_of(index);
    if (copy.call != call_index || !work.crosses_bus()) return;
    if (work.is_pageable_copy() && work.kind == OperationKind::copy_in && work.bytes <= inline_upload_bytes) return;
    if (call.end_ns < copy.start_ns + copy.duration_ns() / 2) return;
    if (work.is_pageable_copy()) result_.call_edges.add({index, Reason::pageable_memory});
    if (call.kind == CallKind::blocking_copy) result_.call_edges.add({index, Reason::host_sync});
  }

  void block_on_sync(const Call& call) {
    std::vector<Edge> edges;
    // A graph's kernels are recorded in streams of the driver's choosing, which no call names.
    if (call.kind == CallKind::sync_stream && call.stream != none && !has_graphs_) {
      take_turns(call.stream);
      add_frontier(edges, call.stream, Reason::host_sync);
    } else if (call.kind == CallKind::sync_event && call.record != none && !has_graphs_) {
      edges = events_[call.record];
    } else {
      const bool one_device = call.kind == CallKind::sync_device && call.stream != none;
      LastSync& last = synced_[call.thread];
      for_recent_streams(last.covered, [&](std::uint32_t stream) {
        const std::uint32_t tail = streams_[stream].tail;
        const bool waited_before = tail < last.issued && trace_.operations[tail].end_ns < last.end_ns;
        if (!waited_before && (!one_device || trace_.streams[stream].device == trace_.streams[call.stream].device))
          edges.push_back({tail});
      });
      if (call.kind == CallKind::sync_device && trace_.devices.size() == 1) last.covered = issued_;
      if (!one_device) last = {last.covered, issued_, call.end_ns};
    }
    for (const Edge& edge : edges)
      if (ended_by(edge.on, call.end_ns)) result_.call_edges.add({edge.on, Reason::host_sync});
  }

  void add_call(std::uint32_t index, std::uint32_t first_operation) {
    const Call& call = trace_.calls[index];
    switch (call.kind) {
      case CallKind::other:
      case CallKind::blocking_copy:
        for (std::uint32_t operation = first_operation; operation < issued_; ++operation)
          block_on_copy(index, operation);
        break;
      case CallKind::record_event:
        if (call.stream == none) break;
        take_turns(call.stream);
        if (const auto event = events_.find(index); event != events_.end())
          add_frontier(event->second, call.stream, Reason::event_wait);
        break;
      case CallKind::wait_event:
        if (call.stream == none || call.record == none) break;
        take_turns(call.stream);
        for (const Edge& edge : events_[call.record]) merge(streams_[call.stream].pending, edge);
        break;
      default: block_on_sync(call);
    }
    result_.call_edges.close_item();
  }

  const Trace& trace_;
  Schedule result_;
  std::uint32_t issued_ = 0;
  bool has_graphs_ = false;
  std::vector<StreamState> streams_;
  /// Streams that have work, the latest to get some first.
  std::list<std::uint32_t> recent_;
  /// By device.
  std::vector<LegacyState> legacy_;
  /// By thread.
  std::vector<LastSync> synced_;
  /// By recording call, for those that something waits for.
  std::unordered_map<std::uint32_t, std::vector<Edge>> events_;
};

}  // namespace

Schedule link(const Trace& trace) { return Linker(trace).link(); }

}  // namespace warpscope::timeline
