#include <simdjson.h>

#include <cmath>
#include <future>

#include "base/error.hpp"
#include "timeline/event_splitter.hpp"
#include "timeline/text.hpp"
#include "timeline/trace_builder.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::timeline {
namespace {

using simdjson::dom::element;

/// Every event has a phase, but some writers close a list with `{}`.
constexpr std::uint64_t max_blank_events = 1000;

/// The fields of an event that we use. Its text lives in the parser.
struct Event {
  std::string_view phase, category, name, argument_name;
  std::optional<element> time, duration;
  std::int64_t process_id = 0, thread_id = 0;
  std::int64_t device = -1, stream = -1, correlation = 0, event = -1;
  std::int64_t waited_stream = -1, waited_record = -1;
  /// For a range that we wrote on a track beside its thread's.
  std::optional<std::int64_t> host_thread;
  Work work;
};

std::string_view text_of(element value) { return value.is_string() ? value.get_string().value_unsafe() : ""; }

std::int64_t integer(element value, std::int64_t otherwise = 0) {
  if (value.is_int64()) return value.get_int64().value_unsafe();
  const double real = value.is_double() ? value.get_double().value_unsafe() : HUGE_VAL;
  return std::abs(real) < 1e18 ? static_cast<std::int64_t>(real) : otherwise;
}

std::uint32_t count(element value) { return std::clamp<std::int64_t>(integer(value), 0, none - 1); }

std::uint32_t count_or_zero(element object, const char* key) { return object[key].error() ? 0 : count(object[key]); }

/// Process and thread ids may be numbers or text.
std::int64_t identity(element value) {
  return value.is_string() ? static_cast<std::int64_t>(std::hash<std::string_view>{}(text_of(value)) % 1'000'000'000)
                           : integer(value);
}

std::int64_t nanoseconds(element microseconds) {
  const double value = microseconds.is_number() ? microseconds.get_double().value_unsafe() : HUGE_VAL;
  if (std::abs(value) > 4e15) throw InputError("an event's time is not a number, or is out of range");
  const double whole = std::floor(value);
  return static_cast<std::int64_t>(whole) * 1000 + std::lrint((value - whole) * 1000);
}

Dim3 shape(element value) {
  std::array<std::uint32_t, 3> sides{0, 1, 1};
  if (!value.is_array()) return {0, 0, 0};
  for (std::size_t axis = 0; const element side : simdjson::dom::array(value))
    if (axis < sides.size()) sides.at(axis++) = count(side);
  return {sides[0], sides[1], sides[2]};
}

void read_arguments(simdjson::dom::object arguments, Event& event) {
  for (const auto [key, value] : arguments) {
    // clang-format off
    if (key == "correlation") event.correlation = integer(value);
    else if (key == "stream") event.stream = integer(value, -1);
    else if (key == "device") event.device = integer(value, -1);
    else if (key == "grid") event.work.grid = shape(value);
    else if (key == "block") event.work.block = shape(value);
    else if (key == "registers per thread") event.work.registers = count(value);
    else if (key == "shared memory") event.work.shared_bytes = count(value);
    else if (key == "bytes") event.work.bytes = std::max<std::int64_t>(integer(value), 0);
    else if (key == "name") event.argument_name = text_of(value);
    else if (key == "event") event.event = integer(value, -1);
    else if (key == "host thread") event.host_thread = integer(value);
    else if (key == "wait_on_stream") event.waited_stream = integer(value, -1);
    else if (key == "wait_on_cuda_event_record_corr_id") event.waited_record = integer(value, -1);
    // clang-format on
  }
}

Event read_event(simdjson::dom::object object) {
  Event event;
  for (const auto [key, value] : object) {
    // clang-format off
    if (key == "ph") event.phase = text_of(value);
    else if (key == "cat") event.category = text_of(value);
    else if (key == "name") event.name = text_of(value);
    else if (key == "pid") event.process_id = identity(value);
    else if (key == "tid") event.thread_id = identity(value);
    else if (key == "ts") event.time = value;
    else if (key == "dur") event.duration = value;
    else if (key == "args" && value.is_object()) read_arguments(value, event);
    // clang-format on
  }
  event.thread_id = event.host_thread.value_or(event.thread_id);
  return event;
}

HostMemory host_memory_of(std::string_view copy_name) {
  const auto has = [&](std::string_view word) { return copy_name.find(word) != std::string_view::npos; };
  if (has("Pageable")) return HostMemory::pageable;
  if (has("Pinned")) return HostMemory::pinned;
  return has("Managed") ? HostMemory::managed : HostMemory::unknown;
}

OperationKind copy_kind_of(std::string_view name) {
  if (name.starts_with("Memcpy HtoD") || name.starts_with("Memcpy HtoA")) return OperationKind::copy_in;
  if (name.starts_with("Memcpy DtoH") || name.starts_with("Memcpy AtoH")) return OperationKind::copy_out;
  return OperationKind::copy_on_device;
}

class Reader {
 public:
  void read_batch(const std::string& batch) {
    for (const element item : simdjson::dom::array(parser_.parse(batch))) {
      const Event event = item.is_object() ? read_event(item) : Event();
      if (event.phase.empty() && (!item.is_object() || ++blank_events_ > max_blank_events))
        throw InputError("its list holds something other than trace events");
      if (event.phase == "X") add(event);
      if (event.phase == "M" && event.name == "thread_name")
        thread_names_[{event.process_id, event.thread_id}] = event.argument_name;
    }
  }

  Trace finish(const std::string& header) && {
    const element root = parser_.parse(header);
    if (element devices; root["deviceProperties"].get(devices) == simdjson::SUCCESS && devices.is_array())
      for (const element device : devices) read_device(device);
    Trace& trace = builder_.trace();
    if (element ours; root["warpscope"].get(ours) == simdjson::SUCCESS) {
      read_ours(ours);
    } else if (trace.operations.empty() && trace.calls.empty()) {
      throw InputError("it has no CUDA activity; with PyTorch, profile with ProfilerActivity.CUDA");
    } else {
      trace.method = "PyTorch profiler";
    }
    for (const auto& [key, index] : threads_)
      if (const auto name = thread_names_.find(key); name != thread_names_.end()) trace.threads[index] = name->second;
    return std::move(builder_).finish();
  }

 private:
  static Span span_of(const Event& event) {
    if (!event.time || !event.duration) throw InputError("the event \"{}\" has no time", event.name);
    const std::int64_t start = nanoseconds(*event.time);
    return {start, start + nanoseconds(*event.duration)};
  }

  std::uint16_t thread_of(const Event& event) {
    return threads_[{event.process_id, event.thread_id}] = builder_.thread(event.process_id, event.thread_id);
  }

  std::uint32_t stream_of(const Event& event, std::int64_t id) {
    return id < 0 || id >= none ? none : builder_.stream(0, event.device >= 0 ? event.device : event.process_id, id);
  }

  void add_operation(const Event& event, OperationKind kind) {
    Work work = event.work;
    work.name = builder_.name(event.name);
    work.kind = kind;
    if (work.crosses_bus()) work.host_memory = host_memory_of(event.name);
    const std::uint32_t stream = stream_of(event, event.stream >= 0 ? event.stream : event.thread_id);
    builder_.add_operation(span_of(event), builder_.work(work), stream != none ? stream : stream_of(event, 0),
                           event.correlation);
  }

  /// The capitalised categories are those of PyTorch before 1.12.
  void add(const Event& event) {
    const std::string_view category = event.category;
    if (category == "kernel" || category == "Kernel") {
      add_operation(event, OperationKind::kernel);
    } else if (category == "gpu_memcpy" || category == "Memcpy") {
      add_operation(event, copy_kind_of(event.name));
    } else if (category == "gpu_memset" || category == "Memset") {
      add_operation(event, OperationKind::memset);
    } else if (category == "host_callback") {
      add_operation(event, OperationKind::callback);
    } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
      builder_.add_call(span_of(event), builder_.name(event.name), thread_of(event), event.correlation);
      if (event.device >= 0 || event.event >= 0)
        builder_.describe_call(event.correlation, stream_of(event, event.stream), event.event);
    } else if (category == "cuda_sync") {
      builder_.describe_call(event.correlation, stream_of(event, event.stream), event.waited_record);
      if (event.waited_record > 0)
        builder_.describe_call(event.waited_record, stream_of(event, event.waited_stream), event.waited_record);
    } else if (category == "user_annotation" || category == "cpu_op" || category == "Operator") {
      builder_.add_range(span_of(event), builder_.name(event.name), thread_of(event));
    }
  }

  void read_device(element device) {
    const auto limit = [&](const char* key) { return count_or_zero(device, key); };
    builder_.describe_device(limit("id"), {.name = std::string(device["name"].error() ? "" : text_of(device["name"])),
                                           .sm_count = limit("numSms"),
                                           .max_threads_per_sm = limit("maxThreadsPerMultiprocessor"),
                                           .max_blocks_per_sm = limit("maxBlocksPerMultiprocessor"),
                                           .registers_per_sm = limit("regsPerMultiprocessor"),
                                           .shared_bytes_per_sm = limit("sharedMemPerMultiprocessor"),
                                           .reserved_shared_bytes_per_block = limit("reservedSharedMemPerBlock")});
  }

  void read_ours(element ours) {
    if (const std::int64_t version = integer(ours["version"]); version != trace_format_version)
      throw InputError("its format is version {}, and this Warpscope reads version {}", version, trace_format_version);
    Trace& trace = builder_.trace();
    const std::optional source = from_dashed_name<Source>(text_of(ours["source"]));
    if (!source) throw InputError("its source is neither measured nor predicted");
    trace.source = *source;
    trace.title = text_of(ours["title"]);
    trace.method = text_of(ours["method"]);
    trace.parameters = text_of(ours["parameters"]);
    trace.dropped_records += count(ours["dropped_records"]);
    trace.pinned_in_mb_per_s = count_or_zero(ours, "pinned_in_mb_per_s");
    trace.pinned_out_mb_per_s = count_or_zero(ours, "pinned_out_mb_per_s");
    for (const element note : ours["notes"]) trace.notes.emplace_back(text_of(note));
    for (const element facts : ours["streams"]) {
      const std::uint32_t index = builder_.stream(0, integer(facts["device"]), integer(facts["stream"]));
      Stream& stream = trace.streams[index];
      stream.name = text_of(facts["name"]);
      stream.kind = from_dashed_name<StreamKind>(text_of(facts["kind"])).value_or(StreamKind::unknown);
      stream.priority = static_cast<int>(integer(facts["priority"]));
    }
  }

  simdjson::dom::parser parser_;
  TraceBuilder builder_;
  std::uint64_t blank_events_ = 0;
  /// By process and thread id.
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint16_t> threads_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> thread_names_;
};

}  // namespace

Trace read_chrome_json(const std::filesystem::path& path, const std::stop_token& stop) {
  Reader reader;
  try {
    std::future<void> parsing;  // One batch is parsed while the next is read.
    const std::string header = split_events(path, [&](std::string batch) {
      throw_if_cancelled(stop);
      if (parsing.valid()) parsing.get();
      parsing = std::async(std::launch::async, [&reader, text = std::move(batch)] { reader.read_batch(text); });
    });
    parsing.get();
    return std::move(reader).finish(header);
  } catch (const simdjson::simdjson_error& error) {
    throw InputError("its JSON is damaged ({})", error.what());
  }
}

}  // namespace warpscope::timeline
