#include "analysis/launch_queue.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

using ptx::DeviceError;
using ptx::LaunchQueue;
using ptx::QueuedLaunch;
using Stream = TreeLaunch::Stream;

constexpr std::uint64_t max_heap_bytes = std::uint64_t{8} << 30;
constexpr std::uint64_t spare_arena_bytes = 8 << 20;

template <typename T>
std::shared_ptr<const Bytes> bytes_of(const T& value) {
  const std::span bytes = std::as_bytes(std::span(&value, 1));
  return std::make_shared<Bytes>(bytes.begin(), bytes.end());
}

std::uint64_t records_in(const LaunchQueue& queue) {
  return queue.record_bytes < sizeof(QueuedLaunch)
             ? 0
             : std::min<std::uint64_t>(queue.count, LaunchQueue::capacity(queue.record_bytes));
}

Stream kind_of(std::uint64_t stream) {
  if (stream == ptx::tail_stream) return Stream::tail;
  if (stream == ptx::fire_and_forget_stream) return Stream::fire_and_forget;
  return stream < ptx::first_created_stream ? Stream::block_default : Stream::created;
}

}  // namespace

InitialRegion empty_launch_queue() {
  static const auto contents = bytes_of(LaunchQueue{
      .words = {{DeviceError::none, "cudaSuccess", "no error"},
                {DeviceError::invalid_value, "cudaErrorInvalidValue", "invalid argument"},
                {DeviceError::out_of_memory, "cudaErrorMemoryAllocation", "out of memory"},
                {DeviceError::invalid_configuration, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
                {DeviceError::too_many_launches, "cudaErrorLaunchPendingCountExceeded",
                 "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount"},
                {DeviceError::none, "unrecognized error code", "unrecognized error code"}}});
  return {ptx::launch_queue_region, LaunchQueue::region_bytes, contents, true};
}

InitialRegion empty_heap(std::uint64_t limit) {
  if (limit > max_heap_bytes) throw InputError("the device heap may have {} GiB", max_heap_bytes >> 30);
  const std::uint64_t arena_bytes = (2 * limit + spare_arena_bytes) / 16 * 16;
  ptx::Heap heap{.limit = limit, .arena = sizeof heap};
  for (unsigned size = 0; size < ptx::Heap::sizes; ++size) {
    const std::uint64_t slots = std::bit_ceil(arena_bytes / (sizeof(ptx::Heap::Header) + (16ULL << size)) + 4);
    heap.rings[size] = {.slot_mask = static_cast<std::uint32_t>(slots - 1), .offset = heap.arena};
    heap.arena += 4 * slots;
  }
  heap.top = heap.arena;
  heap.end = heap.arena + arena_bytes;
  return {ptx::heap_region, heap.end, bytes_of(heap)};
}

Bytes read_launch_queue(const MemoryReader& read) {
  constexpr std::uint64_t address = ptx::region_base(ptx::launch_queue_region);
  Bytes bytes(sizeof(LaunchQueue));
  read(address, bytes);
  const auto queue = value_at<LaunchQueue>(bytes, 0);
  if (records_in(queue) == 0) return {};
  bytes.resize(sizeof queue + records_in(queue) * queue.record_bytes);
  read(address, bytes);
  return bytes;
}

AskedLaunches asked_launches(const Bytes& bytes) {
  if (bytes.empty()) return {};
  const auto queue = value_at<LaunchQueue>(bytes, 0);
  AskedLaunches asked{.lost = queue.count - records_in(queue)};
  bool spans_blocks = queue.has_waits != 0;
  std::map<std::uint64_t, std::uint64_t> block_of_stream;
  for (std::size_t at = sizeof queue; at < bytes.size(); at += queue.record_bytes) {
    const auto record = value_at<QueuedLaunch>(bytes, at);
    if (record.is_launched == 0) continue;
    const Stream stream = kind_of(record.stream);
    if (stream == Stream::created || stream == Stream::tail)
      spans_blocks |= block_of_stream.try_emplace(record.stream, record.by_block).first->second != record.by_block;
    const std::span parameters = std::span(bytes).subspan(at + sizeof record, queue.record_bytes - sizeof record);
    asked.launches.push_back({record.kernel,
                              {record.grid[0], record.grid[1], record.grid[2]},
                              {record.block[0], record.block[1], record.block[2]},
                              record.shared_bytes,
                              {parameters.begin(), parameters.end()},
                              stream,
                              record.source,
                              record.by_block,
                              record.by_thread});
  }
  std::ranges::stable_sort(asked.launches, {}, [&](const DeviceLaunch& launch) {
    return std::pair(launch.stream == Stream::tail, spans_blocks ? 0 : launch.by_block);
  });
  return asked;
}

}  // namespace warpscope
