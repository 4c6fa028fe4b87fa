#include "timeline/chunked.hpp"

#include <fmt/format.h>

namespace warpscope::timeline {
namespace {

constexpr std::uint32_t chunks = what_if_chunks;

void add_edges(EdgeLists& lists, std::span<const Edge> edges) {
  for (const Edge& edge : edges)
    for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) lists.add({edge.on * chunks + chunk, edge.reason});
  lists.close_item();
}

}  // namespace

Chunked cut_into_chunks(const Trace& trace, const Schedule& schedule) {
  Chunked result{trace, {.call_costs = schedule.call_costs, .duplex_share = schedule.duplex_share}};
  result.trace.streams.clear();
  result.trace.operations.clear();
  for (Work& work : result.trace.works) work.bytes /= chunks;
  for (Call& call : result.trace.calls)
    if (call.stream != none) call.stream *= chunks;
  for (const Stream& stream : trace.streams)
    for (std::uint32_t chunk = 0; chunk < chunks; ++chunk)
      result.trace.streams.push_back(
          {fmt::format("New stream {}", chunk + 1), stream.device, StreamKind::non_blocking});

  for (std::uint32_t index = 0; index < trace.operations.size(); ++index) {
    const std::uint32_t next = schedule.next_in_stream[index];
    for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
      Operation& piece = result.trace.operations.emplace_back(trace.operations[index]);
      piece.stream = piece.stream * chunks + chunk;
      result.schedule.operation_costs.emplace_back(schedule.operation_costs[index]).alone_ns /= chunks;
      result.schedule.next_in_stream.push_back(next == none ? none : next * chunks + chunk);
      add_edges(result.schedule.operation_edges, schedule.operation_edges[index]);
    }
  }
  for (std::uint32_t call = 0; call < trace.calls.size(); ++call)
    add_edges(result.schedule.call_edges, schedule.call_edges[call]);
  return result;
}

}  // namespace warpscope::timeline
