#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "ui/model/worker.hpp"

namespace warpscope::ui {

/// The kernel's own time on a GPU, with no probes.
struct Timing {
  double median_ms = 0;
  double fastest_ms = 0;
  double slowest_ms = 0;
};

/// A variation of the setup, really compiled and run.
struct Trial {
  std::string label;
  lessons::Setup setup;

  /// Once it has run, either `error` or `facts` holds something.
  std::string error;
  lessons::Facts facts;
  std::optional<Timing> timing;
  /// Why a GPU gave no timing.
  std::string timing_problem;

  bool ran() const { return !facts.empty(); }
  bool ran_cleanly() const { return ran() && facts.at("errors") == 0; }
};

/// Runs trials one after another, on a thread and an engine of their own.
class Trials {
 public:
  Trials(const EngineOptions& options, std::function<void()> wake) : options_(options), wake_(std::move(wake)) {}

  /// Replaces any earlier ones.
  void start(std::vector<Trial> trials, bool timed);
  void cancel() { thread_.request_stop(); }
  void clear();
  /// Takes in those that have finished; returns whether anything changed.
  bool update();

  const std::vector<Trial>& list() const { return list_; }
  std::size_t finished() const { return finished_; }
  bool busy() const { return busy_; }

 private:
  void work(const std::stop_token& stop, std::vector<Trial> trials, bool timed);

  EngineOptions options_;
  std::function<void()> wake_;
  std::vector<Trial> list_;
  std::size_t finished_ = 0;
  bool busy_ = false;

  std::mutex mutex_;
  std::vector<Trial> arrived_;
  bool ended_ = false;
  std::jthread thread_;
};

/// The setup with the grid, block and arguments that `result` was given by default written in, so that they stay put
/// while something else varies.
lessons::Setup with_defaults_stated(lessons::Setup setup, const Result& result);

/// Block shapes of about every size and proportion. The grid follows, to span the same threads unless a formula
/// already sets it.
std::vector<Trial> block_shape_trials(const lessons::Setup& setup, const Result& result);

struct SweepRange {
  double from = 1;
  double to = 32;
  bool doubling = false;
  bool whole = true;
};
/// At most 33 values of one name of Setup::set.
std::vector<Trial> value_trials(const lessons::Setup& setup, const std::string& name, const SweepRange& range);

/// The source with each row of a shared array made 1, 2, 4 or 8 items longer. Empty where the array has no rows, or
/// its declaration cannot be found.
std::vector<Trial> padding_trials(const lessons::Setup& setup, const Result& result, std::uint32_t shared_array);

}  // namespace warpscope::ui
