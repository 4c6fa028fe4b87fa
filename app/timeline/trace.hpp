#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/device.hpp"

namespace warpscope::timeline {

/// An index that points at nothing.
inline constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

enum class OperationKind : std::uint8_t { kernel, copy_in, copy_out, copy_on_device, memset, callback };
enum class HostMemory : std::uint8_t { pinned, pageable, managed, unknown };

/// What an operation does. Operations that do the same share one Work, which keeps long traces small.
struct Work {
  std::uint32_t name = 0;
  OperationKind kind = OperationKind::kernel;
  HostMemory host_memory = HostMemory::unknown;
  std::uint64_t bytes = 0;
  /// Empty where the trace does not say.
  Dim3 grid{0, 0, 0};
  Dim3 block{0, 0, 0};
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;

  bool crosses_bus() const { return kind == OperationKind::copy_in || kind == OperationKind::copy_out; }
  bool is_pageable_copy() const { return crosses_bus() && host_memory == HostMemory::pageable; }
  friend bool operator==(const Work&, const Work&) = default;
};

struct Span {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;

  std::int64_t duration_ns() const { return end_ns - start_ns; }
  friend bool operator==(const Span&, const Span&) = default;
};

/// Something that ran in a stream.
struct Operation : Span {
  std::uint32_t work = 0;
  std::uint32_t stream = 0;
  /// The call that issued it, if the trace has it.
  std::uint32_t call = none;
  /// How many calls had begun when it was issued.
  std::uint32_t calls_before = 0;
};

enum class CallKind : std::uint8_t {
  /// Includes launches and asynchronous copies.
  other,
  /// cudaMemcpy and its relatives.
  blocking_copy,
  record_event,
  wait_event,
  sync_stream,
  sync_event,
  sync_device
};

/// A host thread's call into CUDA.
struct Call : Span {
  std::uint32_t name = 0;
  /// The stream that it records in, holds up or waits for.
  std::uint32_t stream = none;
  /// For a wait on an event, the call that recorded the event.
  std::uint32_t record = none;
  std::uint16_t thread = 0;
  CallKind kind = CallKind::other;
};

/// A named stretch of host time: an NVTX range or a framework's operator.
struct Range : Span {
  std::uint32_t name = 0;
  std::uint16_t thread = 0;
};

enum class StreamKind : std::uint8_t { blocking, non_blocking, legacy_default, unknown };

struct Stream {
  std::string name;
  std::uint32_t device = 0;
  StreamKind kind = StreamKind::unknown;
  /// Lower runs first, as in CUDA.
  int priority = 0;
};

struct Device : DeviceLimits {
  /// Its CUDA ordinal.
  std::int64_t number = 0;
};

enum class Source : std::uint8_t { measured, predicted };

struct Trace {
  Source source = Source::measured;
  std::string title;
  /// How the times were got: "CUPTI", "CUDA events", "h100 profile".
  std::string method;
  /// What was run: an experiment's settings or a command line.
  std::string parameters;
  /// What a reader should know before trusting it, a sentence each.
  std::vector<std::string> notes;
  std::uint64_t dropped_records = 0;
  /// How fast pinned memory crosses this machine's bus, where that was measured beside the run; else zero.
  std::uint64_t pinned_in_mb_per_s = 0;
  std::uint64_t pinned_out_mb_per_s = 0;

  /// Limits that the trace does not give are zero.
  std::vector<Device> devices;
  std::vector<Stream> streams;
  std::vector<std::string> threads;
  /// Valid UTF-8.
  std::vector<std::string> names;
  std::vector<Work> works;

  /// In the order issued.
  std::vector<Operation> operations;
  /// In order of their starts.
  std::vector<Call> calls;
  std::vector<Range> ranges;

  const Work& work_of(std::uint32_t operation) const { return works[operations[operation].work]; }
  const std::string& name_of(std::uint32_t operation) const { return names[work_of(operation).name]; }
  std::uint32_t device_of(std::uint32_t operation) const { return streams[operations[operation].stream].device; }
};

/// The number of kernels, copies and memsets.
std::uint64_t count_gpu_operations(const Trace& trace);

/// Smaller copies say more about latency than about bandwidth.
inline constexpr std::uint64_t large_copy_bytes = 1 << 20;

/// Whether it has a large copy between the device and host memory of this kind.
bool has_large_copy(const Trace& trace, HostMemory memory);

/// From the start of the first kernel, copy or memset to the end of the last.
Span gpu_span(const Trace& trace);

/// Indices, in order of the operations' starts.
std::vector<std::uint32_t> operations_by_start(const Trace& trace);

/// "Measured on NVIDIA H100 (CUPTI)".
std::string provenance(const Trace& trace);

/// How many blocks of this kernel the whole device holds at once; 0 where the facts are missing.
std::uint64_t resident_blocks(const Work& kernel, const DeviceLimits& device);

/// The kind of a runtime or driver call, from its name.
CallKind classify_call(std::string_view name);

/// Without CUPTI's version suffix, as in cudaMemcpy_v3020.
std::string_view plain_call_name(std::string_view name);

/// The PyTorch profiler's name for a copy or memset: "Memcpy HtoD (Pinned -> Device)".
std::string transfer_name(OperationKind kind, HostMemory memory);

/// The kind of copy that a CUpti_ActivityMemcpyKind names. Nsight Systems extends the same numbering.
OperationKind copy_kind_from_cupti(std::int64_t code);
StreamKind stream_kind_from_cupti(std::int64_t flag);

}  // namespace warpscope::timeline
