#include "recorder/activity.hpp"

#include <cupti.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "recorder/buffers.hpp"
#include "recorder/subscription.hpp"

namespace warpscope::recorder {
namespace {

constexpr std::array operation_kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                     CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
constexpr std::array program_kinds{CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM,
                                   CUPTI_ACTIVITY_KIND_MARKER};
/// CUPTI 13.0 refuses these, and with a driver before 590 they give nothing.
constexpr std::array callback_kinds{CUPTI_ACTIVITY_KIND_HOST_LAUNCH, CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE};

/// Only calls that issue, order, wait or allocate are traced: frameworks make many cheap queries for each launch.
constexpr std::array traced_words{"Launch",    "Memcpy",       "Memset",     "Synchronize", "EventRecord",
                                  "WaitEvent", "Prefetch",     "Malloc",     "MemAlloc",    "HostAlloc",
                                  "Free",      "HostRegister", "ModuleLoad", "Instantiate", "AddCallback"};

template <typename Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

class Log {
 public:
  std::mutex mutex;
  int file = -1;
  std::string bytes;

  void forget_names() {
    names_.clear();
    call_names_.clear();
  }

  void add_bytes(Type type, std::string_view body) {
    const Header header{type, static_cast<std::uint32_t>(body.size())};
    bytes.append(reinterpret_cast<const char*>(&header), sizeof header).append(body);
  }

  template <typename Body>
  void add(Type type, const Body& body) {
    add_bytes(type, {reinterpret_cast<const char*>(&body), sizeof body});
  }

  /// After a failed write the log stays as it is: it lacks its `end`, so the app reports it as incomplete.
  void write_out() {
    if (file < 0) return;
    for (std::string_view left = bytes; !left.empty() && !disk_failed_;) {
      const ssize_t count = write(file, left.data(), left.size());
      if (count >= 0) left.remove_prefix(count);
      disk_failed_ = count < 0 && errno != EINTR;
    }
    bytes.clear();
  }

  void add_record(const CUpti_Activity& record) {
    switch (record.kind) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: add_kernel(as<CUpti_ActivityKernel10>(record)); break;
      case CUPTI_ACTIVITY_KIND_MEMCPY: add_copy(as<CUpti_ActivityMemcpy6>(record)); break;
      case CUPTI_ACTIVITY_KIND_MEMCPY2: add_copy(as<CUpti_ActivityMemcpyPtoP4>(record)); break;
      case CUPTI_ACTIVITY_KIND_MEMSET: add_memset(as<CUpti_ActivityMemset4>(record)); break;
      case CUPTI_ACTIVITY_KIND_RUNTIME: add_call(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_RUNTIME_API); break;
      case CUPTI_ACTIVITY_KIND_DRIVER: add_call(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_DRIVER_API); break;
      case CUPTI_ACTIVITY_KIND_MARKER: add_marker(as<CUpti_ActivityMarker2>(record)); break;
      case CUPTI_ACTIVITY_KIND_DEVICE: add_device(as<CUpti_ActivityDevice5>(record)); break;
      case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        add_migration(as<CUpti_ActivityUnifiedMemoryCounter3>(record));
        break;
      case CUPTI_ACTIVITY_KIND_HOST_LAUNCH:
        add(Type::operation, operation(as<CUpti_ActivityHostLaunch>(record), Operation::Kind::callback));
        break;
      case CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE:
        add(Type::operation, operation(as<CUpti_ActivityGraphHostNode>(record), Operation::Kind::callback));
        break;
      case CUPTI_ACTIVITY_KIND_STREAM: {
        const auto& made = as<CUpti_ActivityStream>(record);
        add(Type::stream, Stream{made.contextId, made.streamId, made.flag, static_cast<std::int32_t>(made.priority)});
        break;
      }
      case CUPTI_ACTIVITY_KIND_CONTEXT: {
        const auto& context = as<CUpti_ActivityContext3>(record);
        add(Type::context, Context{context.contextId, context.deviceId, context.nullStreamId});
        break;
      }
      default: break;
    }
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::uint32_t name(const char* given) {
    const std::string_view text = given != nullptr ? given : "";
    if (const auto found = names_.find(text); found != names_.end()) return found->second;
    add_bytes(Type::text, text);
    return names_.emplace(text, names_.size()).first->second;
  }

  static Operation operation(const auto& record, Operation::Kind kind) {
    Operation ran{.start_ns = static_cast<std::int64_t>(record.start),
                  .end_ns = static_cast<std::int64_t>(record.end),
                  .device = record.deviceId,
                  .stream = record.streamId,
                  .correlation = record.correlationId,
                  .kind = kind};
    if constexpr (requires { record.graphNodeId; }) ran.graph_node = record.graphNodeId;
    return ran;
  }

  void add_kernel(const CUpti_ActivityKernel10& record) {
    const auto u32 = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
    Operation kernel = operation(record, Operation::Kind::kernel);
    kernel.name = name(record.name);
    kernel.registers = record.registersPerThread;
    kernel.shared_bytes = record.staticSharedMemory + record.dynamicSharedMemory;
    kernel.grid = {u32(record.gridX), u32(record.gridY), u32(record.gridZ)};
    kernel.block = {u32(record.blockX), u32(record.blockY), u32(record.blockZ)};
    add(Type::operation, kernel);
  }

  void add_copy(const auto& record) {
    Operation copy = operation(record, Operation::Kind::copy);
    copy.bytes = record.bytes;
    copy.copy_kind = record.copyKind;
    copy.source_memory = record.srcKind;
    copy.target_memory = record.dstKind;
    add(Type::operation, copy);
  }

  void add_memset(const CUpti_ActivityMemset4& record) {
    Operation fill = operation(record, Operation::Kind::memset);
    fill.bytes = record.bytes;
    add(Type::operation, fill);
  }

  void add_migration(const CUpti_ActivityUnifiedMemoryCounter3& record) {
    add(Type::migration,
        Migration{static_cast<std::int64_t>(record.start), static_cast<std::int64_t>(record.end), record.address,
                  record.value, record.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                  record.flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER});
  }

  void add_call(const CUpti_ActivityAPI& record, CUpti_CallbackDomain domain) {
    const auto [known, added] = call_names_.try_emplace(std::uint64_t{domain} << 32 | record.cbid);
    if (added) {
      const char* text = nullptr;
      cuptiGetCallbackName(domain, record.cbid, &text);
      known->second = name(text);
    }
    add(Type::call, Call{static_cast<std::int64_t>(record.start), static_cast<std::int64_t>(record.end), known->second,
                         record.threadId, record.correlationId});
  }

  void add_marker(const CUpti_ActivityMarker2& record) {
    const bool starts = (record.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
    if (starts || (record.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) != 0)
      add(Type::marker, Marker{static_cast<std::int64_t>(record.timestamp), record.id, name(record.name),
                               record.objectId.pt.threadId, starts});
  }

  void add_device(const CUpti_ActivityDevice5& record) {
    add(Type::device, Device{record.id, name(record.name), record.numMultiprocessors, record.maxWarpsPerMultiprocessor,
                             record.maxBlocksPerMultiprocessor, record.maxRegistersPerMultiprocessor,
                             record.maxSharedMemoryPerMultiprocessor});
  }

  bool disk_failed_ = false;
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> names_;
  std::unordered_map<std::uint64_t, std::uint32_t> call_names_;
};

/// Never destroyed: CUPTI's threads may deliver records while the process exits.
Log& the_log() {
  static Log& log = *new Log;
  return log;
}

void CUPTIAPI provide_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = lend_buffer();
  *size = *buffer != nullptr ? buffer_bytes : 0;  // CUPTI then counts the records as dropped.
  *max_records = 0;
}

void count_dropped(Log& log, CUcontext context, std::uint32_t stream) {
  std::size_t dropped = 0;
  if (cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0)
    log.add(Type::dropped, std::uint64_t{dropped});
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t,
                          std::size_t used) {
  Log& log = the_log();
  const std::scoped_lock lock(log.mutex);
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
    log.add_record(*record);
  return_buffer(buffer);
  count_dropped(log, context, stream);
  log.write_out();
}

void trace_calls(CUpti_CallbackDomain domain, std::uint32_t count,
                 CUptiResult (*enable)(CUpti_CallbackId, std::uint8_t)) {
  for (std::uint32_t id = 1; id < count; ++id) {
    const char* text = nullptr;
    if (cuptiGetCallbackName(domain, id, &text) != CUPTI_SUCCESS || text == nullptr) continue;
    const auto in_name = [&](const char* word) { return std::string_view(text).find(word) != std::string_view::npos; };
    if (std::ranges::any_of(traced_words, in_name) && !in_name("GraphAdd") && !in_name("Params")) enable(id, 1);
  }
}

}  // namespace

const char* start(int file) {
  {
    const std::scoped_lock lock(the_log().mutex);
    the_log().file = file;
    the_log().bytes.clear();
    the_log().forget_names();
  }
  if (const CUptiResult result = subscribe(file >= 0)) return describe(result);
  if (file >= 0) cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  std::uint8_t zeroed = 1;
  std::size_t size = sizeof zeroed;
  cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
  if (const CUptiResult result = cuptiActivityRegisterCallbacks(provide_buffer, take_buffer)) return describe(result);
  for (const CUpti_ActivityKind kind : operation_kinds)
    if (const CUptiResult result = cuptiActivityEnable(kind)) return describe(result);
  if (file < 0) return nullptr;
  for (const CUpti_ActivityKind kind : program_kinds)
    if (const CUptiResult result = cuptiActivityEnable(kind)) return describe(result);
  for (const CUpti_ActivityKind kind : callback_kinds) cuptiActivityEnable(kind);
  trace_calls(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_SIZE, cuptiActivityEnableRuntimeApi);
  trace_calls(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_SIZE, cuptiActivityEnableDriverApi);
  return nullptr;
}

std::string stop() {
  if (is_subscribed()) {  // Else CUPTI is another client's, and must be left alone.
    flush(true);
    for (const CUpti_ActivityKind kind : operation_kinds) cuptiActivityDisable(kind);
  }
  const std::scoped_lock lock(the_log().mutex);
  return std::exchange(the_log().bytes, {});
}

void flush(bool everything) {
  const std::uint64_t lent = buffers_lent();
  cuptiActivityFlushAll(everything ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  Log& log = the_log();
  const std::scoped_lock lock(log.mutex);
  if (everything && buffers_returned() < lent) log.add_bytes(Type::displaced, {});
  count_dropped(log, nullptr, 0);
  log.write_out();
}

void write_entry(Type type, std::string_view body) {
  const std::scoped_lock lock(the_log().mutex);
  the_log().add_bytes(type, body);
  the_log().write_out();
}

void add_bytes(Type type, std::string_view body) {
  const std::scoped_lock lock(the_log().mutex);
  the_log().add_bytes(type, body);
}

}  // namespace warpscope::recorder
