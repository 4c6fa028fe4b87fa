#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "timeline/trace.hpp"

namespace warpscope::timeline {

/// Why something had to wait. Those before `unexplained` are the kinds of cause.
enum class Reason : std::uint8_t {
  pageable_memory,
  host_sync,
  default_stream,
  same_stream,
  event_wait,
  copy_engine,
  gpu_full,
  launch_bound,
  /// It started just after another operation ended, and the trace does not say why.
  unexplained,
  nothing
};

/// A wait for an operation and for everything before it in its stream.
struct Edge {
  std::uint32_t on = none;
  Reason reason = Reason::nothing;
};

/// A list of edges for each of many items, in one array.
class EdgeLists {
 public:
  std::span<const Edge> operator[](std::uint32_t item) const {
    return std::span(edges_).subspan(starts_[item], starts_[item + 1] - starts_[item]);
  }
  std::span<const Edge> all() const { return edges_; }
  void reserve(std::size_t items) { starts_.reserve(items + 1); }
  void add(Edge edge) { edges_.push_back(edge); }
  /// The edges added since the last time belong to the next item.
  void close_item() { starts_.push_back(static_cast<std::uint32_t>(edges_.size())); }

 private:
  std::vector<Edge> edges_;
  std::vector<std::uint32_t> starts_{0};
};

struct OperationCost {
  /// Its duration with the device to itself.
  std::int64_t alone_ns = 0;
  /// From the start of its call until the device sees it. Without a call: positive if it keeps its recorded start.
  float submit_ns = 0;
  /// From when everything lets it start until it does.
  float gap_ns = 0;
};

struct CallCost {
  /// The host's own time since its last call, or since the end of `after`.
  float before_ns = 0;
  /// The call's duration, not counting its waits.
  float own_ns = 0;
  /// An earlier call of another thread, which seems to have handed over to this one.
  std::uint32_t after = none;
};

/// A trace without its times: what waits for what, and what each part costs by itself. Every wait points at
/// something issued earlier, so playing it cannot deadlock.
struct Schedule {
  std::vector<std::uint32_t> next_in_stream;
  /// Waits beyond the order of a stream, by operation; and what each call blocks on.
  EdgeLists operation_edges;
  EdgeLists call_edges;

  std::vector<OperationCost> operation_costs;
  std::vector<CallCost> call_costs;
  /// By operation: what held it up last. Empty for a Plan that has not been played.
  std::vector<Edge> waits;
  /// By operation: the next kernel in its hardware queue, which cannot start before it. Empty where that is unknown.
  std::vector<std::uint32_t> next_in_hardware_queue;
  double duplex_share = 1;
};

/// Clocks of host and device agree only this well, and an operation starts this soon after its wait ends.
inline constexpr std::int64_t slack_ns = 25'000;

/// The default of CUDA_DEVICE_MAX_CONNECTIONS.
inline constexpr std::size_t hardware_queues = 8;

/// The waits that CUDA's rules give these calls and streams, less any that the recorded times contradict.
/// The costs are left empty.
Schedule link(const Trace& trace);

}  // namespace warpscope::timeline
