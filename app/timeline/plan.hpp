#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "timeline/trace.hpp"

namespace warpscope::timeline {

enum class Action : std::uint8_t {
  /// Puts `work` in `stream`, asynchronously.
  issue,
  /// The same through cudaMemcpy, which waits.
  blocking_copy,
  record_event,
  wait_event,
  sync_stream,
  sync_event,
  sync_device,
  /// The thread computes for `duration_ns`.
  host_work
};

struct Step {
  Action action = Action::issue;
  std::uint16_t thread = 0;
  /// sync_device acts on this stream's device.
  std::uint32_t stream = 0;
  std::uint32_t event = 0;
  /// Its `name` is not used.
  Work work;
  /// Of a kernel, a callback or host work.
  std::string name;
  /// How long a kernel (alone on the device), a callback or host work takes.
  std::int64_t duration_ns = 0;
  /// Where a copy starts in the plan's host and device buffers.
  std::uint64_t offset = 0;
  bool is_user_kernel = false;
  /// For a step that a program took: the call that it made, and whether the step is a node of a graph.
  std::string call;
  bool in_graph = false;

  bool is_operation() const { return action == Action::issue || action == Action::blocking_copy; }
};

/// What host threads issue. Each thread takes its own steps in order, and a stream gets its work in this order.
struct Plan {
  std::string title;
  std::string parameters;
  std::vector<std::string> notes;
  std::vector<Stream> streams;
  std::vector<Step> steps;
  /// Every step before the first synchronize or host work is captured, and launched as one CUDA graph.
  bool as_graph = false;
  /// The threads do not keep to this order among themselves: whichever calls first comes first.
  bool threads_race = false;

  std::uint32_t device_count() const;
  std::size_t captured_steps() const;
};

/// A Plan as a Trace whose times are all zero, for the predictor or a real run to fill in.
struct Outline {
  Trace trace;
  /// For each step, its call and its operation, or `none`. Host work has neither.
  std::vector<std::uint32_t> call_of_step;
  std::vector<std::uint32_t> operation_of_step;
  /// The captured steps keep calls of no length, which come just before this one.
  std::uint32_t graph_launch = none;
};

Outline outline(const Plan& plan, const DeviceLimits& device);

/// The finished Trace, once the outline has its times. Host work becomes a range that ends at its thread's next call.
Trace finish(Outline timed, const Plan& plan);

}  // namespace warpscope::timeline
