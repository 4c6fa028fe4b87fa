#include "cpu/state.hpp"

namespace warpscope::cpu {

void Storage::reset(std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  std::size_t room = bytes + 2 * alignment;
  memory_.reset();
  memory_.reset(std::calloc(room, 1));
  void* start = memory_.get();
  if (start == nullptr) throw std::bad_alloc();
  data_ = static_cast<std::byte*>(std::align(alignment, bytes, start, room));
}

void Worker::report(const Block& block, u32 thread, u32 instruction, rules::Fault fault) {
  faults.resize(run.kernel.plan.sites.size() * rules::fault_slots_per_instruction);
  fault.rank = rules::fault_rank(block.number, thread);
  rules::Fault& first = faults[rules::fault_slot(instruction, fault.kind)];
  if (fault.rank > first.rank) first = fault;
}

bool Worker::log(const Warp& warp, u32 id, u32 mask, bool is_access) {
  const std::size_t warps = run.recording.cursors.size();
  rules::LogCursor& cursor = run.recording.cursors[warp.index];
  if (!cursor.has_room(warps, is_access)) return false;
  const u32 epoch = rules::Clock::epoch(warp.clocks[rules::first_lane(mask)]);
  run.events[warp.index * (rules::log_events / warps) + cursor.events++] = {id, mask, epoch, is_access};
  return true;
}

}  // namespace warpscope::cpu
