#include <fmt/compile.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "timeline/lanes.hpp"
#include "timeline/text.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::timeline {
namespace {

constexpr std::size_t flush_bytes = 1 << 20;
/// Devices are the processes numbered from zero, as in PyTorch's traces.
constexpr int host_process = 1'000'000;
constexpr std::size_t max_lanes = 256;

/// Collects text and passes it on in large pieces.
class Output {
 public:
  explicit Output(const ByteSink& sink) : sink_(sink) {}

  fmt::appender end() {
    if (buffer_.size() >= flush_bytes) flush();
    return buffer_;
  }
  void flush() {
    sink_({buffer_.data(), buffer_.size()});
    buffer_.clear();
  }

 private:
  const ByteSink& sink_;
  fmt::memory_buffer buffer_;
};

/// Deals spans, in order of their starts, out to lanes in which any two are apart or one inside the other.
class NestingLanes {
 public:
  std::size_t place(const Span& span, std::size_t lane) {
    for (; lane < max_lanes; ++lane) {
      if (lane >= open_ends_.size()) open_ends_.resize(lane + 1);
      std::vector<std::int64_t>& ends = open_ends_[lane];
      while (!ends.empty() && ends.back() <= span.start_ns) ends.pop_back();
      if (!ends.empty() && ends.back() < span.end_ns) continue;
      ends.push_back(span.end_ns);
      break;
    }
    return lane;
  }

 private:
  std::vector<std::vector<std::int64_t>> open_ends_;
};

/// Whether either end of `span` lies inside one of `others`, which follow each other.
bool crosses(const Span& span, const std::vector<Span>& others) {
  const auto is_inside = [&](std::int64_t time_ns) {
    const auto other = std::ranges::upper_bound(others, time_ns, {}, &Span::end_ns);
    return other != others.end() && other->start_ns < time_ns;
  };
  return is_inside(span.start_ns) || is_inside(span.end_ns);
}

class ChromeWriter {
 public:
  ChromeWriter(const Trace& trace, Output& out) : trace_(trace), out_(out) {
    for (const std::string& name : trace.names) names_.push_back(json_string(name));
  }

  void write() {
    write_header();
    fmt::format_to(out_.end(), FMT_COMPILE(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"Host"}}}})"),
                   host_process);
    for (const Device& device : trace_.devices)
      label("process_name", device.number, 0, fmt::format("GPU {} {}", device.number, device.name));
    for (std::size_t thread = 0; thread < trace_.threads.size(); ++thread)
      label("thread_name", host_process, thread + 1, trace_.threads[thread]);
    if (!trace_.ranges.empty()) write_ranges();
    for (std::uint32_t call = 0; call < trace_.calls.size(); ++call) write_call(call);
    std::vector<LanePacker> lanes(trace_.streams.size());
    for (const Operation& operation : trace_.operations)
      write_operation(operation, lanes[operation.stream].place(operation, max_lanes));
    fmt::format_to(out_.end(), FMT_COMPILE("\n]}}\n"));
  }

 private:
  std::int64_t device_of(std::uint32_t stream) const { return trace_.devices[trace_.streams[stream].device].number; }

  void write_header() {
    std::vector<std::string> notes, streams, devices;
    for (const std::string& note : trace_.notes) notes.push_back(json_string(note));
    for (std::uint32_t index = 0; const Stream& stream : trace_.streams) {
      streams.push_back(fmt::format(R"({{"device":{},"stream":{},"name":{},"kind":"{}","priority":{}}})",
                                    device_of(index), index + 1, json_string(stream.name), dashed_name(stream.kind),
                                    stream.priority));
      ++index;
    }
    for (const Device& device : trace_.devices)
      devices.push_back(fmt::format(
          R"({{"id":{},"name":{},"numSms":{},"maxThreadsPerMultiprocessor":{},"maxBlocksPerMultiprocessor":{},)"
          R"("regsPerMultiprocessor":{},"sharedMemPerMultiprocessor":{},"reservedSharedMemPerBlock":{}}})",
          device.number, json_string(device.name), device.sm_count, device.max_threads_per_sm, device.max_blocks_per_sm,
          device.registers_per_sm, device.shared_bytes_per_sm, device.reserved_shared_bytes_per_block));
    fmt::format_to(out_.end(), FMT_COMPILE("{}"),
                   fmt::format("{{\"schemaVersion\":1,\"displayTimeUnit\":\"ms\",\n"
                               R"("warpscope":{{"version":{},"source":"{}","title":{},"method":{},"parameters":{},)"
                               R"("dropped_records":{},"pinned_in_mb_per_s":{},"pinned_out_mb_per_s":{},)"
                               "\"notes\":[{}],\"streams\":[\n{}]}},\n"
                               "\"deviceProperties\":[{}],\n\"traceEvents\":[\n",
                               trace_format_version, dashed_name(trace_.source), json_string(trace_.title),
                               json_string(trace_.method), json_string(trace_.parameters), trace_.dropped_records,
                               trace_.pinned_in_mb_per_s, trace_.pinned_out_mb_per_s, fmt::join(notes, ","),
                               fmt::join(streams, ",\n"), fmt::join(devices, ",\n")));
  }

  void label(const char* what, std::int64_t process, std::uint64_t thread, std::string_view name) {
    fmt::format_to(out_.end(),
                   FMT_COMPILE(",\n"
                               R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})"),
                   what, process, thread, json_string(name));
  }

  void time(const char* key, std::int64_t ns) {
    fmt::format_to(out_.end(), FMT_COMPILE(R"(,"{}":{}.{:03})"), key, ns / 1000, ns % 1000);
  }

  void open_slice(const char* category, std::uint32_t name, std::int64_t process, std::uint64_t thread,
                  const Span& span) {
    fmt::format_to(out_.end(),
                   FMT_COMPILE(",\n"
                               R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{})"),
                   category, names_[name], process, thread);
    time("ts", span.start_ns);
    time("dur", span.duration_ns());
  }

  void flow(char phase, std::uint64_t id, std::int64_t process, std::uint64_t thread, std::int64_t ns) {
    fmt::format_to(out_.end(),
                   FMT_COMPILE(",\n"
                               R"({{"ph":"{}","cat":"ac2g","name":"ac2g","bp":"e","id":{},"pid":{},"tid":{})"),
                   phase, id, process, thread);
    time("ts", ns);
    fmt::format_to(out_.end(), FMT_COMPILE("}}"));
  }

  /// A range that crosses a call or another range, as NVTX's start and end may, gets a further track.
  void write_ranges() {
    std::vector<std::vector<Span>> calls(trace_.threads.size());
    for (const Call& call : trace_.calls)
      if (calls[call.thread].empty() || calls[call.thread].back().end_ns <= call.start_ns)
        calls[call.thread].push_back(call);
    std::vector<NestingLanes> lanes(trace_.threads.size());
    for (const Range& range : trace_.ranges) {
      const std::size_t lane = lanes[range.thread].place(range, crosses(range, calls[range.thread]) ? 1 : 0);
      const std::uint64_t track = lane * trace_.threads.size() + range.thread + 1;
      if (lane > 0 && host_tracks_.insert(track).second)
        label("thread_name", host_process, track, trace_.threads[range.thread]);
      open_slice("user_annotation", range.name, host_process, track, range);
      if (lane > 0) fmt::format_to(out_.end(), FMT_COMPILE(R"(,"args":{{"host thread":{}}})"), range.thread + 1);
      fmt::format_to(out_.end(), FMT_COMPILE("}}"));
    }
  }

  void write_call(std::uint32_t index) {
    const Call& call = trace_.calls[index];
    open_slice("cuda_runtime", call.name, host_process, call.thread + 1, call);
    fmt::format_to(out_.end(), FMT_COMPILE(R"(,"args":{{"correlation":{})"), index + 1);
    if (call.stream != none)
      fmt::format_to(out_.end(), FMT_COMPILE(R"(,"device":{},"stream":{})"), device_of(call.stream), call.stream + 1);
    if (const std::uint32_t event = call.kind == CallKind::record_event ? index : call.record; event != none)
      fmt::format_to(out_.end(), FMT_COMPILE(R"(,"event":{})"), event);
    fmt::format_to(out_.end(), FMT_COMPILE("}}}}"));
  }

  /// Slices of a track must nest, so operations that overlap within a stream get further tracks.
  void write_operation(const Operation& operation, std::size_t lane) {
    constexpr std::array categories{"kernel", "gpu_memcpy", "gpu_memcpy", "gpu_memcpy", "gpu_memset", "host_callback"};
    const Work& work = trace_.works[operation.work];
    const std::int64_t device = device_of(operation.stream);
    const std::uint64_t track = lane * trace_.streams.size() + operation.stream + 1;
    if (tracks_.insert(track).second) label("thread_name", device, track, trace_.streams[operation.stream].name);
    open_slice(categories.at(static_cast<std::size_t>(work.kind)), work.name, device, track, operation);
    fmt::format_to(out_.end(), FMT_COMPILE(R"(,"args":{{"device":{},"stream":{},"correlation":{})"), device,
                   operation.stream + 1, operation.call == none ? 0 : operation.call + 1);
    if (work.kind == OperationKind::kernel) {
      fmt::format_to(
          out_.end(),
          FMT_COMPILE(R"(,"registers per thread":{},"shared memory":{},"grid":[{},{},{}],"block":[{},{},{}]}}}})"),
          work.registers, work.shared_bytes, work.grid.x, work.grid.y, work.grid.z, work.block.x, work.block.y,
          work.block.z);
    } else {
      fmt::format_to(out_.end(), FMT_COMPILE(R"(,"bytes":{}}}}})"), work.bytes);
    }
    if (operation.call == none) return;
    const Call& call = trace_.calls[operation.call];
    flow('s', ++flows_, host_process, call.thread + 1, call.start_ns);
    flow('f', flows_, device, track, operation.start_ns);
  }

  const Trace& trace_;
  Output& out_;
  /// As JSON literals.
  std::vector<std::string> names_;
  std::set<std::uint64_t> tracks_, host_tracks_;
  std::uint64_t flows_ = 0;
};

void write_csv(const Trace& trace, Output& out) {
  fmt::format_to(out.end(), FMT_COMPILE("source,kind,name,device,stream,start_ns,duration_ns,bytes\r\n"));
  const std::string source = dashed_name(trace.source);
  const std::int64_t origin = gpu_span(trace).start_ns;
  for (const Operation& operation : trace.operations) {
    const Work& work = trace.works[operation.work];
    const Stream& stream = trace.streams[operation.stream];
    fmt::format_to(out.end(), FMT_COMPILE("{},{},{},{},{},{},{},{}\r\n"), source, dashed_name(work.kind),
                   csv_text(trace.names[work.name]), trace.devices[stream.device].number, csv_text(stream.name),
                   operation.start_ns - origin, operation.duration_ns(), work.bytes);
  }
}

/// One gzip member. A file may be several of them, one after another.
std::string gzipped(std::string_view bytes) {
  constexpr int gzip_window = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> owner(&stream, deflateEnd);
  std::string member(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(member.data());
  stream.avail_out = member.size();
  deflate(&stream, Z_FINISH);
  member.resize(stream.total_out);
  return member;
}

}  // namespace

void write_trace(const Trace& trace, const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  write_file_atomically(path, [&](const ByteSink& file) {
    const ByteSink compressing = [&](std::string_view bytes) { file(gzipped(bytes)); };
    Output out(extension == ".gz" ? compressing : file);
    extension == ".csv" ? write_csv(trace, out) : ChromeWriter(trace, out).write();
    out.flush();
  });
}

}  // namespace warpscope::timeline
