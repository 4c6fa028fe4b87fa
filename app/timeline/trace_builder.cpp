#include "timeline/trace_builder.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "timeline/text.hpp"

namespace warpscope::timeline {
namespace {

/// Every time is then exact as a double.
constexpr std::int64_t max_length_ns = std::int64_t{100} * 24 * 3600 * 1'000'000'000;

template <typename T>
std::uint32_t append(std::vector<T>& list, T item, std::size_t limit, const char* what) {
  if (list.size() >= limit) throw InputError("it has more than {} {}, which is the limit", limit, what);
  list.push_back(std::move(item));
  return static_cast<std::uint32_t>(list.size() - 1);
}

/// Profilers give what had not ended when they stopped an end before its start.
template <typename T>
void add_event(Trace& trace, std::vector<T>& list, const T& event, const char* what) {
  constexpr std::int64_t bound = std::int64_t{1} << 62;
  if (event.start_ns <= -bound || event.end_ns >= bound) throw InputError("an event's time is out of range");
  if (event.end_ns < event.start_ns) {
    ++trace.dropped_records;
  } else {
    append(list, event, max_events_of_a_kind, what);
  }
}

template <typename T, typename Key>
void sort_by(std::vector<T>& list, Key key) {
  if (!std::ranges::is_sorted(list, {}, key)) std::ranges::sort(list, {}, key);
}

/// Puts `list` in the order of its ids, and returns each entry's new index by its old. With no ids, nothing moves.
template <typename T>
std::vector<std::uint32_t> order_by_id(std::vector<T>& list, const auto& index_of_id) {
  std::vector<std::uint32_t> new_index(list.size());
  std::iota(new_index.begin(), new_index.end(), 0);
  if (index_of_id.empty()) return new_index;
  std::vector<T> ordered;
  for (const auto& [id, index] : index_of_id) {
    new_index[index] = ordered.size();
    ordered.push_back(std::move(list[index]));
  }
  list = std::move(ordered);
  return new_index;
}

void move_to_zero(Trace& trace) {
  const auto for_each_span = [&](auto action) {
    std::ranges::for_each(trace.operations, action);
    std::ranges::for_each(trace.calls, action);
    std::ranges::for_each(trace.ranges, action);
  };
  std::int64_t origin = std::numeric_limits<std::int64_t>::max();
  for_each_span([&](const Span& span) { origin = std::min(origin, span.start_ns); });
  for_each_span([&](Span& span) {
    span = {span.start_ns - origin, span.end_ns - origin};
    if (span.end_ns > max_length_ns) throw InputError("its events span more than 100 days, which is the limit");
  });
}

}  // namespace

std::size_t TraceBuilder::Hash::operator()(const Work& work) const {
  std::uint64_t hash = 0;
  for (const std::uint64_t part : {std::uint64_t{work.name}, work.bytes, work.grid.count(), std::uint64_t{work.grid.x},
                                   work.block.count(), std::uint64_t{work.shared_bytes} << 16 | work.registers})
    hash = (hash ^ part) * 0x9e3779b97f4a7c15 + (hash >> 32);
  return hash;
}

std::uint32_t TraceBuilder::name(std::string_view text) {
  if (const auto found = names_.find(text); found != names_.end()) return found->second;
  name_bytes_ += text.size();
  if (name_bytes_ > max_name_bytes) throw InputError("its names pass the limit of 1 GiB");
  return names_[std::string(text)] = append(trace_.names, valid_utf8(text), max_events_of_a_kind, "names");
}

std::uint32_t TraceBuilder::work(const Work& work) {
  const auto [entry, added] = works_.try_emplace(work);
  if (added) entry->second = append(trace_.works, work, max_events_of_a_kind, "operations");
  return entry->second;
}

std::uint32_t TraceBuilder::transfer(OperationKind kind, HostMemory memory, std::uint64_t bytes) {
  Work copy{.name = name(transfer_name(kind, memory)), .kind = kind, .bytes = bytes};
  if (copy.crosses_bus()) copy.host_memory = memory;
  return work(copy);
}

std::uint32_t TraceBuilder::device(std::int64_t id) {
  const auto [entry, added] = devices_.try_emplace(id);
  if (added) entry->second = append(trace_.devices, {{}, id}, max_devices, "devices");
  return entry->second;
}

std::uint32_t TraceBuilder::stream(std::int64_t process, std::int64_t device_id, std::int64_t id) {
  const auto [entry, added] = streams_.try_emplace({process, id, device_id});
  if (added)
    entry->second = append(trace_.streams, {.name = fmt::format("Stream {}", id), .device = device(device_id)},
                           max_streams, "streams");
  return entry->second;
}

std::uint16_t TraceBuilder::thread(std::int64_t process, std::int64_t id) {
  const auto [entry, added] = threads_.try_emplace({process, id});
  if (added) entry->second = append(trace_.threads, fmt::format("Thread {}", id), max_threads, "host threads");
  return entry->second;
}

void TraceBuilder::add_operation(Span span, std::uint32_t work, std::uint32_t stream, std::uint32_t correlation) {
  add_event(trace_, trace_.operations, {span, work, stream, correlation}, "operations");
}

void TraceBuilder::add_call(Span span, std::uint32_t name, std::uint16_t thread, std::uint32_t correlation) {
  add_event(trace_, trace_.calls, {span, name, none, correlation, thread}, "calls");
}

void TraceBuilder::add_range(Span span, std::uint32_t name, std::uint16_t thread) {
  add_event(trace_, trace_.ranges, {span, name, thread}, "ranges");
}

void TraceBuilder::describe_call(std::uint32_t correlation, std::uint32_t stream, std::uint32_t event) {
  append(descriptions_, {correlation, stream, event}, max_events_of_a_kind, "calls");
}

void TraceBuilder::describe_device(std::int64_t id, DeviceLimits limits) {
  limits.name = valid_utf8(limits.name);
  device_limits_[id] = std::move(limits);
}

void TraceBuilder::link_calls() {
  std::vector<Call>& calls = trace_.calls;
  sort_by(calls, [](const Call& call) { return std::pair(call.start_ns, call.record); });

  std::vector<std::pair<std::uint32_t, std::uint32_t>> by_correlation;
  by_correlation.reserve(calls.size());
  std::vector<std::optional<CallKind>> kinds(trace_.names.size());
  for (std::uint32_t index = 0; Call& call : calls) {
    by_correlation.emplace_back(std::exchange(call.record, none), index++);
    if (!kinds[call.name]) kinds[call.name] = classify_call(trace_.names[call.name]);
    call.kind = *kinds[call.name];
  }
  sort_by(by_correlation, std::identity());

  auto last = by_correlation.begin();
  const auto find = [&](std::uint32_t correlation) {
    // Records mostly come in order, so the next entry is tried first.
    const auto end = by_correlation.end();
    if (last != end && last->first < correlation) ++last;
    if (last == end || last->first != correlation)
      last = std::ranges::lower_bound(by_correlation, std::pair(correlation, 0U));
    if (correlation == 0 || last == end || last->first != correlation) return none;
    // In traces of several processes that were merged, an id no longer says whose call it was.
    const auto next = last + 1;
    const bool is_shared =
        next != end && next->first == correlation && calls[next->second].thread != calls[last->second].thread;
    return is_shared ? none : last->second;
  };
  for (Operation& operation : trace_.operations) operation.call = find(operation.call);
  for (const Description& description : descriptions_) {
    const std::uint32_t index = find(description.correlation);
    if (index == none) continue;
    if (description.stream != none) calls[index].stream = description.stream;
    if (description.event != none) calls[index].record = description.event;
  }

  // A wait is for the event's latest recording.
  std::unordered_map<std::uint32_t, std::uint32_t> recordings;
  for (std::uint32_t index = 0; index < calls.size(); ++index) {
    const std::uint32_t event = std::exchange(calls[index].record, none);
    if (event == none) continue;
    if (calls[index].kind == CallKind::record_event) {
      recordings[event] = index;
    } else if (const auto found = recordings.find(event); found != recordings.end()) {
      calls[index].record = found->second;
    }
  }
}

void TraceBuilder::order_operations() {
  std::vector<Operation>& operations = trace_.operations;
  if (std::ranges::any_of(operations, [](const Operation& operation) { return operation.call == none; }))
    sort_by(operations, &Operation::start_ns);
  // One without a call was issued before it started, and before whatever follows it in its stream.
  std::vector<std::uint32_t> bounds(trace_.streams.size(), none);
  for (auto operation = operations.rbegin(); operation != operations.rend(); ++operation) {
    std::uint32_t& bound = bounds[operation->stream];
    if (operation->call != none) {
      bound = operation->calls_before = operation->call + 1;
    } else {
      const auto later = std::ranges::upper_bound(trace_.calls, operation->start_ns, {}, &Call::start_ns);
      bound = operation->calls_before = std::min<std::uint32_t>(bound, later - trace_.calls.begin());
    }
  }
  sort_by(operations, [](const Operation& operation) { return std::pair(operation.calls_before, operation.start_ns); });
}

void TraceBuilder::order_rows() {
  const auto device = order_by_id(trace_.devices, devices_);
  const auto stream = order_by_id(trace_.streams, streams_);
  const auto thread = order_by_id(trace_.threads, threads_);
  for (Stream& facts : trace_.streams) facts.device = device[facts.device];
  for (Operation& operation : trace_.operations) operation.stream = stream[operation.stream];
  for (Range& range : trace_.ranges) range.thread = thread[range.thread];
  for (Call& call : trace_.calls) {
    call.thread = thread[call.thread];
    if (call.stream != none) call.stream = stream[call.stream];
  }
}

Trace TraceBuilder::finish() && {
  move_to_zero(trace_);
  link_calls();
  order_operations();
  order_rows();
  sort_by(trace_.ranges, [](const Range& range) { return std::pair(range.start_ns, -range.end_ns); });
  for (Stream& stream : trace_.streams) stream.name = valid_utf8(stream.name);
  for (std::string& thread : trace_.threads) thread = valid_utf8(thread);
  for (Device& device : trace_.devices)
    if (device_limits_.contains(device.number)) device = {device_limits_[device.number], device.number};
  return std::move(trace_);
}

Trace in_time_order(Trace trace) {
  TraceBuilder builder;
  for (Operation& operation : trace.operations) operation.call = operation.call == none ? 0 : operation.call + 1;
  for (std::uint32_t index = 0; index < trace.calls.size(); ++index) {
    Call& call = trace.calls[index];
    const std::uint32_t event = call.kind == CallKind::record_event ? index : call.record;
    if (event != none) builder.describe_call(index + 1, none, event);
    call.record = index + 1;
  }
  builder.trace() = std::move(trace);
  return std::move(builder).finish();
}

}  // namespace warpscope::timeline
