#include "timeline/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace warpscope::timeline {

std::uint64_t count_gpu_operations(const Trace& trace) {
  return std::ranges::count_if(trace.operations, [&](const Operation& operation) {
    return trace.works[operation.work].kind != OperationKind::callback;
  });
}

bool has_large_copy(const Trace& trace, HostMemory memory) {
  return std::ranges::any_of(trace.works, [&](const Work& work) {
    return work.crosses_bus() && work.host_memory == memory && work.bytes >= large_copy_bytes;
  });
}

Span gpu_span(const Trace& trace) {
  Span span{std::numeric_limits<std::int64_t>::max(), 0};
  for (const Operation& operation : trace.operations)
    if (trace.works[operation.work].kind != OperationKind::callback)
      span = {std::min(span.start_ns, operation.start_ns), std::max(span.end_ns, operation.end_ns)};
  return span.start_ns <= span.end_ns ? span : Span{};
}

std::vector<std::uint32_t> operations_by_start(const Trace& trace) {
  std::vector<std::uint32_t> order(trace.operations.size());
  std::iota(order.begin(), order.end(), 0);
  const auto start_of = [&](std::uint32_t index) { return trace.operations[index].start_ns; };
  if (!std::ranges::is_sorted(order, {}, start_of)) std::ranges::stable_sort(order, {}, start_of);
  return order;
}

std::string provenance(const Trace& trace) {
  const bool measured = trace.source == Source::measured;
  std::string text = measured ? "Measured" : "Predicted";
  if (!trace.devices.empty() && !trace.devices[0].name.empty()) {
    text += measured ? " on " : " for ";
    if (trace.devices.size() > 1) text += fmt::format("{} × ", trace.devices.size());
    text += trace.devices[0].name;
  }
  return trace.method.empty() ? text : fmt::format("{} ({})", text, trace.method);
}

std::uint64_t resident_blocks(const Work& kernel, const DeviceLimits& device) {
  const std::uint64_t warps = (kernel.block.count() + warp_size - 1) / warp_size;
  if (warps == 0 || kernel.grid.count() == 0 || device.sm_count == 0 || device.max_threads_per_sm == 0) return 0;
  std::uint64_t per_sm = device.max_threads_per_sm / warp_size / warps;
  const auto limit = [&](std::uint64_t supply, std::uint64_t need) {
    if (supply > 0 && need > 0) per_sm = std::min(per_sm, supply / need);
  };
  constexpr std::uint64_t register_granule = 8;
  limit(device.max_blocks_per_sm, 1);
  limit(device.registers_per_sm,
        (kernel.registers + register_granule - 1) / register_granule * register_granule * warp_size * warps);
  limit(device.shared_bytes_per_sm, std::uint64_t{kernel.shared_bytes} + device.reserved_shared_bytes_per_block);
  return std::max<std::uint64_t>(per_sm, 1) * device.sm_count;
}

CallKind classify_call(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (has("StreamSynchronize")) return CallKind::sync_stream;
  if (has("EventSynchronize")) return CallKind::sync_event;
  if (has("Synchronize")) return CallKind::sync_device;
  if (has("StreamWaitEvent")) return CallKind::wait_event;
  if (has("EventRecord")) return CallKind::record_event;
  if (has("Async") || has("Graph")) return CallKind::other;
  if (has("Free")) return CallKind::sync_device;  // Freeing memory waits for the device.
  return has("Memcpy") ? CallKind::blocking_copy : CallKind::other;
}

std::string_view plain_call_name(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem.size() < name.size() && stem.ends_with("_v") ? stem.substr(0, stem.size() - 2) : name;
}

std::string transfer_name(OperationKind kind, HostMemory memory) {
  constexpr std::array hosts{"Pinned", "Pageable", "Managed", "Unknown"};
  const char* host = hosts.at(static_cast<std::size_t>(memory));
  switch (kind) {
    case OperationKind::copy_in: return fmt::format("Memcpy HtoD ({} -> Device)", host);
    case OperationKind::copy_out: return fmt::format("Memcpy DtoH (Device -> {})", host);
    case OperationKind::memset: return "Memset (Device)";
    default: return "Memcpy DtoD (Device -> Device)";
  }
}

OperationKind copy_kind_from_cupti(std::int64_t code) {
  // To the device, to an array, by page migration; then the same three back.
  if (code == 1 || code == 3 || code == 11) return OperationKind::copy_in;
  if (code == 2 || code == 4 || code == 12) return OperationKind::copy_out;
  return OperationKind::copy_on_device;
}

StreamKind stream_kind_from_cupti(std::int64_t flag) {
  switch (flag) {
    case 1: return StreamKind::blocking;
    case 2: return StreamKind::non_blocking;
    case 3: return StreamKind::legacy_default;
    default: return StreamKind::unknown;
  }
}

}  // namespace warpscope::timeline
