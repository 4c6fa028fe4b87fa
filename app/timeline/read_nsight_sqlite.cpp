#include <fmt/ranges.h>
#include <sqlite3.h>

#include <memory>
#include <set>

#include "base/error.hpp"
#include "timeline/trace_builder.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::timeline {
namespace {

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  bool has(int column) const { return sqlite3_column_type(statement_, column) != SQLITE_NULL; }
  std::int64_t operator[](int column) const { return sqlite3_column_int64(statement_, column); }
  std::uint32_t u32(int column) const { return static_cast<std::uint32_t>((*this)[column]); }
  std::string_view text(int column) const {
    const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
    return bytes == nullptr ? "" : bytes;
  }

 private:
  sqlite3_stmt* statement_;
};

class Database {
 public:
  Database(const std::filesystem::path& path, std::stop_token stop) : stop_(std::move(stop)) {
    // Immutable, so that nothing is created beside the file and a read-only folder will do.
    std::string address = "file:";
    for (const unsigned char byte : std::filesystem::absolute(path).string()) address += fmt::format("%{:02x}", byte);
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2((address + "?immutable=1").c_str(), &opened,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(opened);
    if (code != SQLITE_OK) fail();
    // A view could run for ever; an export has only tables.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  }

  /// Visits these columns of every row. Exports leave out empty tables, and older ones some columns, which are then
  /// null; the first `needed` must be there.
  void each(std::string_view table, std::vector<std::string> columns, std::size_t needed, auto visit) {
    std::set<std::string, std::less<>> present;
    query(fmt::format("PRAGMA table_info({})", table), [&](const Row& row) { present.emplace(row.text(1)); });
    if (present.empty()) return;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const bool found = present.contains(columns[index]);
      if (!found && index < needed) throw InputError("its table {} has no column {}", table, columns[index]);
      columns[index] = found ? fmt::format("[{}]", columns[index]) : "NULL";
    }
    query(fmt::format("SELECT {} FROM {}", fmt::join(columns, ","), table), visit);
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError("the database is damaged or truncated ({})", sqlite3_errmsg(handle_.get()));
  }

  void query(const std::string& sql, const std::function<void(const Row&)>& visit) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) fail();
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
    int code = SQLITE_ROW;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
      throw_if_cancelled(stop_);
      visit(Row(prepared));
    }
    if (code != SQLITE_DONE) fail();
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::stop_token stop_;
};

/// A global id packs a process id above a 24-bit thread id.
std::int64_t process_of(std::int64_t global_id) { return global_id >> 24 & 0xFFFFFF; }

HostMemory host_memory_of(const Row& row, int column) {
  if (!row.has(column)) return HostMemory::unknown;
  switch (row[column]) {
    case 0: return HostMemory::pageable;
    case 1: return HostMemory::pinned;
    case 4:
    case 6: return HostMemory::managed;
    default: return HostMemory::unknown;
  }
}

class Reader {
 public:
  Reader(const std::filesystem::path& path, const std::stop_token& stop) : database_(path, stop) {}

  Trace read() && {
    database_.each("StringIds", {"id", "value"}, 2, [&](const Row& row) { strings_[row[0]] = row.text(1); });
    read_calls();
    read_operations();
    if (builder_.trace().operations.empty() && builder_.trace().calls.empty())
      throw InputError("it is an SQLite database, but not an Nsight Systems export with CUDA activity");
    read_streams();
    read_ranges();
    database_.each(
        "TARGET_INFO_GPU",
        {"id", "cuDevice", "name", "smCount", "maxWarpsPerSm", "maxBlocksPerSm", "maxRegistersPerSm", "maxShmemPerSm"},
        0, [&](const Row& row) {
          builder_.describe_device(row[row.has(1) ? 1 : 0], {.name = std::string(row.text(2)),
                                                             .sm_count = row.u32(3),
                                                             .max_threads_per_sm = row.u32(4) * warp_size,
                                                             .max_blocks_per_sm = row.u32(5),
                                                             .registers_per_sm = row.u32(6),
                                                             .shared_bytes_per_sm = row.u32(7)});
        });
    builder_.trace().method = "Nsight Systems";
    return std::move(builder_).finish();
  }

 private:
  /// Correlation and event ids count within a process; these count within the trace.
  std::uint32_t unique(std::int64_t global_id, std::int64_t id) {
    if (id <= 0) return 0;
    std::vector<std::uint32_t>& page = unique_ids_[{process_of(global_id), id / ids_per_page}];
    page.resize(ids_per_page);
    std::uint32_t& known = page[id % ids_per_page];
    return known != 0 ? known : known = ++last_unique_;
  }

  std::uint16_t thread_of(std::int64_t global_id) {
    return builder_.thread(process_of(global_id), global_id & 0xFFFFFF);
  }

  void read_calls() {
    database_.each("CUPTI_ACTIVITY_KIND_RUNTIME", {"start", "end", "nameId", "globalTid", "correlationId"}, 3,
                   [&](const Row& row) {
                     builder_.add_call({row[0], row[1]}, builder_.name(plain_call_name(strings_[row[2]])),
                                       thread_of(row[3]), unique(row[3], row[4]));
                   });
  }

  /// `work_of` sees the further columns from number 6 on.
  void read_table(std::string_view table, const std::vector<std::string>& further, auto work_of) {
    std::vector<std::string> columns{"start", "end", "streamId", "deviceId", "globalPid", "correlationId"};
    columns.insert(columns.end(), further.begin(), further.end());
    database_.each(table, columns, 3, [&](const Row& row) {
      builder_.add_operation({row[0], row[1]}, work_of(row), builder_.stream(process_of(row[4]), row[3], row[2]),
                             unique(row[4], row[5]));
    });
  }

  void read_operations() {
    read_table("CUPTI_ACTIVITY_KIND_KERNEL",
               {"demangledName", "shortName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
                "registersPerThread", "staticSharedMemory", "dynamicSharedMemory"},
               [&](const Row& row) {
                 return builder_.work({.name = builder_.name(strings_[row[row.has(6) ? 6 : 7]]),
                                       .grid = {row.u32(8), row.u32(9), row.u32(10)},
                                       .block = {row.u32(11), row.u32(12), row.u32(13)},
                                       .registers = row.u32(14),
                                       .shared_bytes = row.u32(15) + row.u32(16)});
               });
    read_table("CUPTI_ACTIVITY_KIND_MEMCPY", {"bytes", "copyKind", "srcKind", "dstKind"}, [&](const Row& row) {
      const OperationKind kind = copy_kind_from_cupti(row[7]);
      constexpr std::int64_t first_migration_kind = 11;
      const HostMemory memory = row[7] >= first_migration_kind
                                    ? HostMemory::managed
                                    : host_memory_of(row, kind == OperationKind::copy_in ? 8 : 9);
      return builder_.transfer(kind, memory, row[6]);
    });
    read_table("CUPTI_ACTIVITY_KIND_MEMSET", {"bytes"},
               [&](const Row& row) { return builder_.transfer(OperationKind::memset, HostMemory::unknown, row[6]); });
    const std::size_t without_graphs = builder_.trace().operations.size();
    read_table("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", {},
               [&](const Row&) { return builder_.work({.name = builder_.name("CUDA graph")}); });
    if (builder_.trace().operations.size() > without_graphs)
      builder_.trace().notes.emplace_back(
          "Each launch of a CUDA graph shows as one kernel; `nsys profile --cuda-graph-trace=node` records its parts.");
  }

  void read_streams() {
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> device_of_context;
    const auto set_kind = [&](std::int64_t process, std::int64_t device, std::int64_t id, StreamKind kind) -> Stream& {
      const std::uint32_t index = builder_.stream(process, device, id);
      Stream& stream = builder_.trace().streams[index];
      if (stream.kind != StreamKind::legacy_default) stream.kind = kind;
      if (kind == StreamKind::legacy_default) stream.name = "Default stream";
      return stream;
    };
    for (const char* table : {"TARGET_INFO_CUDA_CONTEXT_INFO", "TARGET_INFO_CUDA_NULL_STREAM"})
      database_.each(table, {"processId", "contextId", "deviceId", "nullStreamId", "streamId"}, 0, [&](const Row& row) {
        device_of_context[{row[0], row[1]}] = row[2];
        set_kind(row[0], row[2], row[row.has(3) ? 3 : 4], StreamKind::legacy_default);
      });
    database_.each(
        "TARGET_INFO_CUDA_STREAM", {"processId", "contextId", "streamId", "flag", "priority"}, 0, [&](const Row& row) {
          if (const auto device = device_of_context.find({row[0], row[1]}); device != device_of_context.end())
            set_kind(row[0], device->second, row[2], stream_kind_from_cupti(row[3])).priority =
                static_cast<std::int32_t>(row[4]);
        });
    for (const char* table : {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION"})
      database_.each(table, {"globalPid", "correlationId", "deviceId", "streamId", "eventId"}, 0, [&](const Row& row) {
        const auto given = [&](int column) { return row.has(column) && row.u32(column) != none; };
        builder_.describe_call(unique(row[0], row[1]),
                               given(3) ? builder_.stream(process_of(row[0]), row[2], row[3]) : none,
                               given(4) ? unique(row[0], std::int64_t{row.u32(4)} + 1) : none);
      });
  }

  void read_ranges() {
    database_.each("NVTX_EVENTS", {"start", "end", "text", "textId", "globalTid"}, 2, [&](const Row& row) {
      if (row.has(1))  // Marks, names and domains have no end.
        builder_.add_range({row[0], row[1]}, builder_.name(row.has(2) ? row.text(2) : strings_[row[3]]),
                           thread_of(row[4]));
    });
  }

  static constexpr std::int64_t ids_per_page = 64;

  Database database_;
  TraceBuilder builder_;
  std::unordered_map<std::int64_t, std::string> strings_;
  /// By process and page.
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::uint32_t>> unique_ids_;
  std::uint32_t last_unique_ = 0;
};

}  // namespace

Trace read_nsight_sqlite(const std::filesystem::path& path, const std::stop_token& stop) {
  return Reader(path, stop).read();
}

}  // namespace warpscope::timeline
