#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "timeline/trace.hpp"

namespace warpscope::timeline {

/// Limits on what a trace may hold. Past one, the builder throws InputError.
inline constexpr std::size_t max_events_of_a_kind = 50'000'000;
inline constexpr std::size_t max_streams = 1'000'000;
inline constexpr std::size_t max_threads = 65'535;
inline constexpr std::size_t max_devices = 1'024;
inline constexpr std::size_t max_name_bytes = std::size_t{1} << 30;

/// Makes a Trace from records that come in any order and name each other by correlation id; 0 is no id.
class TraceBuilder {
 public:
  /// For the fields that describe the whole trace, and those of its devices, streams and threads.
  Trace& trace() { return trace_; }

  /// These give the index in the trace, adding an entry the first time.
  std::uint32_t name(std::string_view text);
  std::uint32_t work(const Work& work);
  std::uint32_t transfer(OperationKind kind, HostMemory memory, std::uint64_t bytes);
  std::uint32_t stream(std::int64_t process, std::int64_t device_id, std::int64_t id);
  std::uint16_t thread(std::int64_t process, std::int64_t id);

  void add_operation(Span span, std::uint32_t work, std::uint32_t stream, std::uint32_t correlation);
  void add_call(Span span, std::uint32_t name, std::uint16_t thread, std::uint32_t correlation);
  void add_range(Span span, std::uint32_t name, std::uint16_t thread);
  /// What a call acts on: its stream (or `none`), and the id of the event that it records or waits for (or `none`).
  void describe_call(std::uint32_t correlation, std::uint32_t stream, std::uint32_t event = none);
  /// Kept only if a stream is on that device.
  void describe_device(std::int64_t id, DeviceLimits limits);

  /// Links and sorts everything, and moves the earliest time to zero.
  Trace finish() &&;

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
    std::size_t operator()(const Work& work) const;
  };
  struct Description {
    std::uint32_t correlation, stream, event;
  };

  std::uint32_t device(std::int64_t id);
  void link_calls();
  void order_operations();
  void order_rows();

  /// Until `finish`, Operation::call and Call::record hold correlation ids.
  Trace trace_;
  std::vector<Description> descriptions_;
  std::size_t name_bytes_ = 0;
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> names_;
  std::unordered_map<Work, std::uint32_t, Hash> works_;
  std::map<std::int64_t, std::uint32_t> devices_;
  std::map<std::int64_t, DeviceLimits> device_limits_;
  /// By process, id and device.
  std::map<std::tuple<std::int64_t, std::int64_t, std::int64_t>, std::uint32_t> streams_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint16_t> threads_;
};

/// A trace whose times have changed, sorted again and starting at zero.
Trace in_time_order(Trace trace);

}  // namespace warpscope::timeline
