#pragma once

#include <optional>
#include <stop_token>

#include "timeline/replay.hpp"

namespace warpscope::timeline {

/// For how long a device did each thing, added up over the devices.
struct Usage {
  std::int64_t busy_ns = 0;
  /// Two or more operations ran.
  std::int64_t overlap_ns = 0;
  /// A kernel and a copy ran.
  std::int64_t hidden_copy_ns = 0;
  std::int64_t kernel_ns = 0;
  /// Kernels left no room for another block.
  std::int64_t full_ns = 0;
  std::int64_t copy_in_ns = 0;
  std::int64_t copy_out_ns = 0;
  /// The operations' durations if each had the device to itself.
  std::int64_t serial_ns = 0;
};

/// The most that ran beside an operation on its device.
enum class Company : std::uint8_t {
  nothing,
  /// Only kernels, and with them it needed at most half of the SMs.
  few_kernels,
  more
};

struct Costs {
  Schedule schedule;
  Usage usage;
  /// By operation.
  std::vector<Company> company;
  /// From the trace's own pinned copies, else from the profile. Without points where neither knows.
  CopyCurve pinned_in, pinned_out;
};

/// Works back from a trace's times to what each operation and call costs by itself, and to what each waited for, so
/// that a replay with nothing removed gives those times again. The profile supplies speeds that the trace lacks.
Costs measure_costs(const Trace& trace, const std::optional<TimingProfile>& profile, const std::stop_token& stop = {});

}  // namespace warpscope::timeline
