#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "timeline/trace.hpp"

namespace warpscope::timeline {

/// How long a lone copy takes, by size: linear between the points, and at the last one's rate beyond it.
struct CopyCurve {
  struct Point {
    double bytes = 0;
    double us = 0;
  };
  /// At least one, by rising size.
  std::vector<Point> points;

  double ns(std::uint64_t bytes) const;
};

/// The speeds and delays of one GPU in one machine.
struct TimingProfile {
  std::string id;
  /// Only the name and what bounds the blocks on an SM are used.
  DeviceLimits device;

  CopyCurve pinned_in, pinned_out, pageable_in, pageable_out, managed_in, managed_out;
  /// The share of its speed that a copy keeps while one runs the other way.
  double duplex_share = 1;
  /// Bytes copied within the device; twice as many cross its memory bus.
  double device_gb_per_s = 1000;
  double sm_ghz = 1;

  /// The host's time in a launch or an asynchronous copy.
  double issue_call_us = 0;
  /// In recording or waiting for an event.
  double event_call_us = 0;
  /// From the end of the awaited work until a synchronize returns.
  double sync_call_us = 0;
  /// From the start of a call until the device sees its work.
  double submit_us = 0;
  /// Between the end of an operation and the start of the next in its stream, by the next one's kind.
  double kernel_gap_us = 0;
  double copy_gap_us = 0;
  double callback_gap_us = 0;
  /// Added to every kernel: the duration of an empty one.
  double empty_kernel_us = 0;
  double graph_launch_us = 0;
  double graph_gap_us = 0;

  const CopyCurve& curve(OperationKind direction, HostMemory memory) const;
};

inline constexpr std::string_view default_timing = "h100";

/// The ids of the shipped profiles and of those that the user has calibrated.
std::vector<std::string> timing_ids();

/// By id or by path. Throws InputError.
TimingProfile load_timing(std::string_view id_or_path);

/// A profile for the GPU of this name. The user's own calibration comes before a shipped one.
std::optional<TimingProfile> timing_for(std::string_view device_name);

/// Where load_timing finds the user's profile of this id.
std::filesystem::path user_timing_path(std::string_view id);
std::string to_toml(const TimingProfile& profile);

}  // namespace warpscope::timeline
