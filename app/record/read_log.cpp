#include "record/read_log.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/symbols.hpp"
#include "record/migrations.hpp"
#include "record/stream_captures.hpp"
#include "timeline/trace_builder.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;
using recorder::Type;

constexpr std::uint64_t max_log_bytes = std::uint64_t{8} << 30;

HostMemory host_memory_of(std::uint8_t cupti_kind) {
  switch (cupti_kind) {
    case 1: return HostMemory::pageable;
    case 2: return HostMemory::pinned;
    case 5:
    case 7: return HostMemory::managed;
    default: return HostMemory::unknown;
  }
}

/// Reads the log of one process. Its correlation and event ids are moved past `last_id`, which it raises.
class ProcessReader {
 public:
  ProcessReader(TraceBuilder& builder, std::int64_t process, std::uint32_t& last_id)
      : builder_(builder), process_(process), first_id_(last_id), last_id_(last_id) {}

  void read(std::string_view log) {
    // Each thread has buffers of its own, so a context or stream may be logged after its first use.
    for_each_entry(log, [&](Type type, std::string_view body) {
      if (type == Type::context) add_context(body_as<recorder::Context>(body));
    });
    for_each_entry(log, [&](Type type, std::string_view body) {
      if (type == Type::stream) add_stream(body_as<recorder::Stream>(body));
    });
    for_each_entry(log, [&](Type type, std::string_view body) { add(type, body); });
    for (const auto& [id, range] : ranges_)
      if (range.start)  // One still open when the program died lasts to the end.
        builder_.add_range({range.start->time_ns, std::max(range.start->time_ns, range.end_ns.value_or(latest_ns_))},
                           name(range.start->name, std::identity()), builder_.thread(process_, range.start->thread));
    add_migrations();
    if (callbacks_.size() < queued_callbacks_)
      builder_.trace().notes.emplace_back(
          "Some host callbacks could not be timed, and show as gaps in their streams. Those in a graph need driver 590 "
          "or later; to time all others, record the .cu file.");
    if (!ended_)
      builder_.trace().notes.push_back(fmt::format(
          "Process {} ended without warning, or the disk was full: its last records may be missing.", process_));
  }

 private:
  struct OpenRange {
    std::optional<recorder::Marker> start;
    std::optional<std::int64_t> end_ns;
  };

  std::uint32_t unique(std::uint32_t id) {
    last_id_ = std::max(last_id_, first_id_ + id);
    return id == 0 ? 0 : first_id_ + id;
  }

  std::uint32_t name(std::uint32_t number, auto tidy) {
    auto& [text, index] = texts_.at(number);
    return index != none ? index : index = builder_.name(tidy(text));
  }

  Stream& stream(std::uint32_t context, std::uint32_t id) {
    const std::uint32_t index = builder_.stream(process_, device_of_context_[context], id);
    return builder_.trace().streams[index];
  }

  void add_context(const recorder::Context& context) {
    device_of_context_[context.context] = context.device;
    Stream& legacy = stream(context.context, context.default_stream);
    legacy.kind = StreamKind::legacy_default;
    legacy.name = "Default stream";
  }

  void add_stream(const recorder::Stream& made) {
    context_of_stream_.emplace(made.stream, made.context);
    Stream& facts = stream(made.context, made.stream);
    facts.priority = made.priority;
    if (facts.kind == StreamKind::unknown) facts.kind = stream_kind_from_cupti(made.flag);
  }

  /// A thread may use another device's stream.
  std::uint32_t stream_used_from(std::uint32_t context, std::uint32_t id) {
    const auto [first, end] = context_of_stream_.equal_range(id);
    if (first != end && std::none_of(first, end, [&](const auto& made) { return made.second == context; }))
      context = first->second;
    return builder_.stream(process_, device_of_context_[context], id);
  }

  void add_target(const recorder::Target& target) {
    if (!captures_.takes_effect(target)) return;
    const auto number = static_cast<std::uint32_t>(events_.size() + 1);
    builder_.describe_call(
        unique(target.correlation),
        target.stream == recorder::Target::no_stream ? none : stream_used_from(target.context, target.stream),
        target.event == 0 ? none : unique(events_.try_emplace(target.event, number).first->second));
  }

  /// CUPTI leaves out the times of what had not ended.
  bool is_timed(std::int64_t start_ns, std::int64_t end_ns) {
    latest_ns_ = std::max(latest_ns_, end_ns);
    const bool timed = start_ns > 0 && end_ns >= start_ns;
    if (!timed) ++builder_.trace().dropped_records;
    return timed;
  }

  /// Both CUPTI and a library inside the program may have timed a host function.
  bool is_new(const recorder::Operation& ran) {
    return ran.kind != recorder::Operation::Kind::callback ||
           callbacks_.emplace(ran.correlation, ran.graph_node).second;
  }

  void add_call(const recorder::Call& call) {
    if (!is_timed(call.start_ns, call.end_ns)) return;
    const std::string& text = texts_.at(call.name).first;
    queued_callbacks_ +=
        text.find("LaunchHostFunc") != std::string::npos || text.find("AddCallback") != std::string::npos;
    builder_.add_call({call.start_ns, call.end_ns}, name(call.name, plain_call_name),
                      builder_.thread(process_, call.thread), unique(call.correlation));
  }

  void add_migrations() {
    const Movements movements = group_migrations(std::move(prefetches_), std::move(migrations_));
    const auto kind_of = [](bool to_device) { return to_device ? OperationKind::copy_in : OperationKind::copy_out; };
    for (const auto& [prefetch, moved] : movements.prefetches)
      builder_.add_operation(moved, builder_.transfer(kind_of(moved.to_device), HostMemory::managed, moved.bytes),
                             stream_used_from(prefetch.context, prefetch.stream), unique(prefetch.correlation));
    std::vector<std::string>& notes = builder_.trace().notes;
    const auto allocates = [](const auto& text) { return text.first.find("Managed") != std::string::npos; };
    if (!no_migrations_.empty() && std::ranges::any_of(texts_, allocates))
      notes.push_back(fmt::format(
          "CUPTI would not report migrations of managed memory here ({}); their time shows as gaps or within kernels.",
          no_migrations_));
    if (movements.faults.empty()) return;
    // They belong to no stream and no call, and happen inside kernels and host code, so they are no operations.
    const std::uint16_t row = builder_.thread(process_, std::numeric_limits<std::int64_t>::max());
    builder_.trace().threads[row] = "Page faults";
    for (const Movement& moved : movements.faults) builder_.add_range(moved, builder_.name(label(moved)), row);
    notes.push_back(describe_faults(movements.faults));
  }

  std::uint32_t work_of(const recorder::Operation& operation) {
    if (operation.kind == recorder::Operation::Kind::callback)
      return builder_.work({.name = builder_.name("Host callback"), .kind = OperationKind::callback});
    if (operation.kind == recorder::Operation::Kind::memset)
      return builder_.transfer(OperationKind::memset, HostMemory::unknown, operation.bytes);
    if (operation.kind == recorder::Operation::Kind::copy) {
      const OperationKind kind = copy_kind_from_cupti(operation.copy_kind);
      return builder_.transfer(
          kind, host_memory_of(kind == OperationKind::copy_in ? operation.source_memory : operation.target_memory),
          operation.bytes);
    }
    return builder_.work({.name = name(operation.name, demangled),
                          .grid = {operation.grid[0], operation.grid[1], operation.grid[2]},
                          .block = {operation.block[0], operation.block[1], operation.block[2]},
                          .registers = operation.registers,
                          .shared_bytes = operation.shared_bytes});
  }

  void add(Type type, std::string_view body) {
    switch (type) {
      case Type::text: texts_.emplace_back(body, none); break;
      case Type::operation:
        if (const auto ran = body_as<recorder::Operation>(body); is_new(ran) && is_timed(ran.start_ns, ran.end_ns))
          builder_.add_operation({ran.start_ns, ran.end_ns}, work_of(ran),
                                 builder_.stream(process_, ran.device, ran.stream), unique(ran.correlation));
        break;
      case Type::call: add_call(body_as<recorder::Call>(body)); break;
      case Type::target: add_target(body_as<recorder::Target>(body)); break;
      case Type::device: {
        const auto device = body_as<recorder::Device>(body);
        builder_.describe_device(device.device, {.name = texts_.at(device.name).first,
                                                 .sm_count = device.sm_count,
                                                 .max_threads_per_sm = device.warps_per_sm * warp_size,
                                                 .max_blocks_per_sm = device.blocks_per_sm,
                                                 .registers_per_sm = device.registers_per_sm,
                                                 .shared_bytes_per_sm = device.shared_bytes_per_sm});
        break;
      }
      case Type::marker: {
        const auto marker = body_as<recorder::Marker>(body);
        if (marker.is_start != 0) {
          ranges_[marker.id].start = marker;
        } else {
          ranges_[marker.id].end_ns = marker.time_ns;
        }
        break;
      }
      case Type::prefetch: prefetches_.push_back(body_as<recorder::Prefetch>(body)); break;
      case Type::migration:
        if (const auto moved = body_as<recorder::Migration>(body); is_timed(moved.start_ns, moved.end_ns))
          migrations_.push_back(moved);
        break;
      case Type::no_migrations: no_migrations_ = body; break;
      case Type::displaced:
        builder_.trace().notes.push_back(fmt::format(
            "A profiler inside process {} took CUPTI over, so the records from then on are missing.", process_));
        break;
      case Type::dropped: builder_.trace().dropped_records += body_as<std::uint64_t>(body); break;
      case Type::failure:
        builder_.trace().notes.push_back(
            fmt::format("Tracing was refused in process {} ({}); another profiler or the container may forbid it.",
                        process_, body));
        [[fallthrough]];
      case Type::end: ended_ = true; break;
      case Type::context:
      case Type::stream: break;
    }
  }

  TraceBuilder& builder_;
  const std::int64_t process_;
  const std::uint32_t first_id_;
  std::uint32_t& last_id_;
  /// With its index among the trace's names, once it has one.
  std::vector<std::pair<std::string, std::uint32_t>> texts_;
  std::map<std::uint32_t, std::uint32_t> device_of_context_;
  std::multimap<std::uint32_t, std::uint32_t> context_of_stream_;
  /// A number for each handle.
  std::unordered_map<std::uint64_t, std::uint32_t> events_;
  StreamCaptures captures_;
  /// By correlation and graph node.
  std::set<std::pair<std::uint32_t, std::uint64_t>> callbacks_;
  std::size_t queued_callbacks_ = 0;
  std::map<std::uint32_t, OpenRange> ranges_;
  std::vector<recorder::Prefetch> prefetches_;
  std::vector<recorder::Migration> migrations_;
  /// Why CUPTI gave none.
  std::string no_migrations_;
  std::int64_t latest_ns_ = 0;
  bool ended_ = false;
};

}  // namespace

std::filesystem::path recorder_path() { return install_prefix() / "lib" / "libwarpscope_recorder.so"; }

void for_each_entry(std::string_view log, const std::function<void(Type, std::string_view)>& visit) {
  while (log.size() >= sizeof(recorder::Header)) {
    const auto header = body_as<recorder::Header>(log);
    log.remove_prefix(sizeof header);
    if (log.size() < header.body_bytes) return;
    visit(header.type, log.substr(0, header.body_bytes));
    log.remove_prefix(header.body_bytes);
  }
}

Trace read_logs(const std::filesystem::path& folder) {
  TraceBuilder builder;
  builder.trace().method = "CUPTI";
  std::uint32_t last_id = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder))
    ProcessReader(builder, std::strtol(file.filename().c_str(), nullptr, 10), last_id)
        .read(read_file(file, max_log_bytes));
  if (is_empty(folder))
    builder.trace().notes.emplace_back(
        "Nothing was traced: the program never started CUDA, or it ran under another profiler, which CUDA loaded "
        "instead.");
  return std::move(builder).finish();
}

}  // namespace warpscope::record
