#include "timeline/engines.hpp"

#include <cmath>

namespace warpscope::timeline {
namespace {

/// "Maximum number of resident grids per device", for compute capability 7.5 and later.
constexpr std::size_t max_running_kernels = 128;
/// A kernel of many waves is played in about this many steps, so a replay's cost does not grow with its grid.
constexpr std::uint64_t steps_of_a_kernel = 32;

}  // namespace

double CopyEngines::speed() const {
  return directions_[0].running != none && directions_[1].running != none ? duplex_share_ : 1;
}

void CopyEngines::catch_up() {
  const double done_ns = static_cast<double>(agenda_->now() - updated_ns_) * speed();
  for (Direction& direction : directions_) direction.left_ns -= done_ns;
  updated_ns_ = agenda_->now();
}

void CopyEngines::start_and_estimate() {
  for (Direction& direction : directions_) {
    if (direction.running != none || direction.waiting.empty()) continue;
    const Job job = client_->job(direction.waiting.front());
    direction.waiting.pop_front();
    direction.running = job.operation;
    direction.left_ns = job.gap_ns + job.alone_ns;
    client_->started(job.operation, agenda_->now() + std::llround(job.gap_ns));
  }
  // Only the first to end gets an entry, since the other's speed then changes.
  const Direction* first = nullptr;
  for (const Direction& direction : directions_)
    if (direction.running != none && (first == nullptr || direction.left_ns < first->left_ns)) first = &direction;
  if (first != nullptr) agenda_->add(first->left_ns / speed(), Agenda::What::copy_end, first->running, ++estimate_);
}

void CopyEngines::add(std::uint32_t operation, bool inward) {
  directions_[inward].waiting.push_back(operation);
  if (directions_[inward].running != none) return;
  catch_up();
  start_and_estimate();
}

bool CopyEngines::end(const Agenda::Entry& entry, bool inward) {
  if (entry.detail != estimate_) return false;
  catch_up();
  directions_[inward].running = none;
  start_and_estimate();
  return true;
}

SmPool::Kernel SmPool::prepare(std::uint32_t operation) const {
  const Work& work = trace_->work_of(operation);
  const std::uint64_t capacity =
      std::min(resident_blocks(work, trace_->devices[trace_->device_of(operation)]), whole_room);
  const double alone_ns = client_->job(operation).alone_ns;
  if (capacity == 0) return {operation, 1, whole_room, 1, alone_ns};  // Its size is unknown: it may need every SM.
  const std::uint64_t waves = (work.grid.count() - 1) / capacity + 1;
  return {operation, work.grid.count(), whole_room / capacity, waves, alone_ns / static_cast<double>(waves)};
}

void SmPool::dispatch() {
  for (auto& [priority, queue] : waiting_) {
    while (!queue.empty()) {
      auto kernel = std::ranges::find(running_, queue.front(), &Kernel::operation);
      double gap_ns = 0;
      if (kernel == running_.end()) {
        const Kernel fresh = prepare(queue.front());
        if (free_room_ < fresh.block_room || running_.size() == max_running_kernels) return;
        kernel = running_.insert(running_.end(), fresh);
        gap_ns = client_->job(fresh.operation).gap_ns;
        client_->started(fresh.operation, agenda_->now() + std::llround(gap_ns));
      }
      const std::uint64_t blocks = std::min(kernel->blocks_left, free_room_ / kernel->block_room);
      if (blocks == 0) return;
      // With every SM its own and nothing that could overtake it, all its full waves go in one step.
      const bool undisturbed = free_room_ == whole_room && !has_priorities_;
      const std::uint64_t most_rounds = undisturbed ? kernel->waves : kernel->waves / steps_of_a_kernel + 1;
      const std::uint64_t rounds = std::min(kernel->blocks_left / blocks, most_rounds);
      kernel->blocks_left -= rounds * blocks;
      ++kernel->batches;
      free_room_ -= blocks * kernel->block_room;
      agenda_->add(gap_ns + static_cast<double>(rounds) * kernel->block_ns, Agenda::What::blocks_end, kernel->operation,
                   blocks * kernel->block_room);
      if (kernel->blocks_left > 0) return;
      queue.pop_front();
    }
  }
}

void SmPool::add(std::uint32_t operation) {
  waiting_[trace_->streams[trace_->operations[operation].stream].priority].push_back(operation);
  dispatch();
}

bool SmPool::end(const Agenda::Entry& entry) {
  const auto kernel = std::ranges::find(running_, entry.index, &Kernel::operation);
  free_room_ += entry.detail;
  const bool ended = --kernel->batches == 0 && kernel->blocks_left == 0;
  if (ended) running_.erase(kernel);
  dispatch();
  return ended;
}

}  // namespace warpscope::timeline
