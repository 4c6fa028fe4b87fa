#pragma once

#include <array>
#include <cstdint>

/// What the recorder library and the app that loads or injects it agree on. A log is a run of entries, each a Header
/// and a body. It is only ever appended to, so whatever a crash leaves can be read. It never outlives one command.
namespace warpscope::recorder {

/// Names the folder in which each recorded process writes a log named by its process id.
inline constexpr const char* folder_variable = "WARPSCOPE_RECORD_FOLDER";

enum class Type : std::uint32_t {
  text,
  operation,
  call,
  target,
  stream,
  context,
  device,
  marker,
  prefetch,
  migration,
  no_migrations,
  dropped,
  failure,
  displaced,
  end
};

struct Header {
  Type type;
  std::uint32_t body_bytes;
};

// The body of `text` is a name; names are numbered from 0 as they come. Those of `failure` and `no_migrations`
// are CUPTI's reason, and that of `dropped` is a uint64. `displaced` has none, and says that another client of CUPTI
// took records; nor has `end`, which says that nothing was left unwritten. Times are on CUPTI's clock.

struct Operation {
  enum class Kind : std::uint8_t { kernel, copy, memset, callback };
  std::int64_t start_ns, end_ns;
  std::uint64_t bytes, graph_node;
  std::uint32_t device, stream, correlation;
  Kind kind;
  /// As CUPTI numbers them.
  std::uint8_t copy_kind, source_memory, target_memory;
  std::uint32_t name, registers, shared_bytes;
  std::array<std::uint32_t, 3> grid, block;
};

struct Call {
  std::int64_t start_ns, end_ns;
  std::uint32_t name, thread, correlation;
};

/// What a call that succeeded did, and to what. These are logged in the order of the calls.
struct Target {
  enum class Action : std::uint32_t { record, wait, begin_capture, end_capture };
  static constexpr std::uint32_t no_stream = ~0U;
  /// The event's handle, or zero.
  std::uint64_t event;
  /// `context` is the calling thread's, which need not be the stream's.
  std::uint32_t correlation, context, stream;
  Action action;
};

struct Stream {
  std::uint32_t context, stream, flag;
  std::int32_t priority;
};

struct Context {
  std::uint32_t context, device, default_stream;
};

struct Device {
  std::uint32_t device, name, sm_count, warps_per_sm, blocks_per_sm, registers_per_sm, shared_bytes_per_sm;
};

/// One end of an NVTX range.
struct Marker {
  std::int64_t time_ns;
  std::uint32_t id, name, thread, is_start;
};

/// A request to move managed memory. CUPTI reports only the migrations, and not their stream.
struct Prefetch {
  std::int64_t issued_ns;
  std::uint64_t address, bytes;
  std::uint32_t context, stream, correlation, to_device;
};

/// Pages of managed memory that crossed the bus.
struct Migration {
  std::int64_t start_ns, end_ns;
  std::uint64_t address, bytes;
  /// What was not `requested` moved because of a page fault, or to make room.
  std::uint32_t to_device, requested;
};

/// For recording within our own process: only operations, from `begin` to `end`.
struct Interface {
  /// Null, or why tracing is refused.
  const char* (*begin)();
  /// The log, valid until the next `begin`.
  const char* (*end)(std::uint64_t* bytes);
  /// The id that operations of this stream of the current device carry.
  std::uint32_t (*stream_id)(void* stream);
  /// The clock of the log's times.
  std::int64_t (*now_ns)();
};
inline constexpr const char* interface_symbol = "warpscope_recorder_interface";

/// CUPTI reports no callbacks of cudaStreamAddCallback, and before driver 590 no host functions at all. A library
/// inside the program can time them through this.
struct HostTimer {
  /// For the next host function that this thread queues. `log` must then be called once.
  Operation* (*expect)();
  std::int64_t (*now_ns)();
  void (*log)(Operation* expected, std::int64_t start_ns);
};
inline constexpr const char* host_timer_symbol = "warpscope_recorder_host_timer";

/// CUDA loads the library that this names.
inline constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

}  // namespace warpscope::recorder
