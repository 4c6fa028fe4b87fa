#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <queue>
#include <vector>

#include "timeline/trace.hpp"

namespace warpscope::timeline {

/// The clock of a replay, and what is due on it.
class Agenda {
 public:
  enum class What : std::uint8_t { end, copy_end, blocks_end, submit, wake_stream, begin_call, end_call };
  struct Entry {
    std::int64_t time_ns;
    What what;
    std::uint32_t index;
    /// For copy_end, which estimate it is; for blocks_end, the room that they free.
    std::uint64_t detail;

    friend auto operator<=>(const Entry&, const Entry&) = default;
  };

  std::int64_t now() const { return now_; }
  bool empty() const { return entries_.empty(); }
  void add(double delay_ns, What what, std::uint32_t index, std::uint64_t detail = 0) {
    constexpr std::int64_t end_of_time = std::int64_t{1} << 61;
    const auto delay = static_cast<std::int64_t>(std::clamp(delay_ns + 0.5, 0.0, static_cast<double>(end_of_time)));
    entries_.push({std::min(now_ + delay, end_of_time), what, index, detail});
  }
  /// Moves the clock to the next entry.
  Entry take() {
    const Entry entry = entries_.top();
    entries_.pop();
    now_ = entry.time_ns;
    return entry;
  }

 private:
  std::int64_t now_ = 0;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> entries_;
};

/// An operation that waits only for its engine.
struct Job {
  std::uint32_t operation = none;
  double gap_ns = 0;
  double alone_ns = 0;
};

/// What the engines ask of a replay and tell it.
class EngineClient {
 public:
  virtual ~EngineClient() = default;
  virtual Job job(std::uint32_t operation) const = 0;
  virtual void started(std::uint32_t operation, std::int64_t time_ns) = 0;
};

/// One device's bus: a copy at a time each way, first come first served, and both slower while both run.
class CopyEngines {
 public:
  CopyEngines(Agenda& agenda, EngineClient& client, double duplex_share)
      : agenda_(&agenda), client_(&client), duplex_share_(duplex_share) {}

  void add(std::uint32_t operation, bool inward);
  /// Takes a copy_end entry. False where a later estimate has replaced it.
  bool end(const Agenda::Entry& entry, bool inward);

 private:
  struct Direction {
    std::deque<std::uint32_t> waiting;
    std::uint32_t running = none;
    /// At full speed, as of `updated_ns_`.
    double left_ns = 0;
  };
  double speed() const;
  void catch_up();
  void start_and_estimate();

  Agenda* agenda_;
  EngineClient* client_;
  double duplex_share_;
  std::array<Direction, 2> directions_;
  std::int64_t updated_ns_ = 0;
  std::uint64_t estimate_ = 0;
};

/// One device's SMs as a pool of room. Kernels get it in order of priority, then of arrival; a block keeps its room
/// until it ends, and no kernel starts while an earlier one has blocks waiting.
class SmPool {
 public:
  SmPool(Agenda& agenda, EngineClient& client, const Trace& trace, bool has_priorities)
      : agenda_(&agenda), client_(&client), trace_(&trace), has_priorities_(has_priorities) {}

  void add(std::uint32_t operation);
  /// Takes a blocks_end entry. True where it ends the kernel.
  bool end(const Agenda::Entry& entry);

 private:
  static constexpr std::uint64_t whole_room = std::uint64_t{1} << 40;
  struct Kernel {
    std::uint32_t operation = none;
    std::uint64_t blocks_left = 0;
    std::uint64_t block_room = 0;
    std::uint64_t waves = 0;
    double block_ns = 0;
    /// Groups of its blocks that are running.
    std::uint32_t batches = 0;
  };
  Kernel prepare(std::uint32_t operation) const;
  void dispatch();

  Agenda* agenda_;
  EngineClient* client_;
  const Trace* trace_;
  bool has_priorities_;
  std::uint64_t free_room_ = whole_room;
  /// By priority.
  std::map<int, std::deque<std::uint32_t>> waiting_;
  std::vector<Kernel> running_;
};

}  // namespace warpscope::timeline
