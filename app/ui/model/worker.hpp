#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "render/context.hpp"
#include "ui/model/result.hpp"

namespace warpscope::ui {

using Clock = std::chrono::steady_clock;

struct EngineOptions {
  EngineChoice engine = EngineChoice::automatic;
  int gpu_ordinal = 0;
  bool allow_interop = true;
};

struct Failure {
  std::string message;
  std::vector<Diagnostic> diagnostics;
};

/// A result or a failure.
struct Outcome {
  Job job;
  std::shared_ptr<const Result> result;
  std::optional<Failure> failure;
};

/// Compiles and runs on a thread of its own. The newest job wins. The one before it is cancelled at once if it has
/// already given a first answer, and otherwise after a short grace, so that a continuous drag still shows pictures.
/// A slow launch answers first with its selected block alone.
class Worker {
 public:
  /// With no `context` there are no pictures. `wake` is called from the worker whenever there is news.
  Worker(const EngineOptions& options, std::unique_ptr<render::Context> context, std::function<void()> wake);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void submit(Job job);
  void cancel();
  /// The newest outcome, once. It must be polled while `busy`, since it also ends a grace that has run out.
  std::optional<Outcome> take();
  /// Waits for an outcome, if jobs have lately been answered within `limit`.
  bool wait_if_quick(Clock::duration limit);

  /// Also while an outcome waits to be taken.
  bool busy() const;
  /// From 0 to 1; 0 while compiling.
  float progress() const { return progress_; }

 private:
  class Runner;
  void work(const std::stop_token& quit, const EngineOptions& options);
  void publish(Outcome outcome, Clock::duration hold = {}, bool keeps_grace = false);
  void stop_if_superseded();

  std::unique_ptr<render::Context> context_;
  std::function<void()> wake_;
  std::atomic<float> progress_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Job> pending_;
  std::optional<Job> running_;
  std::stop_source stop_running_;
  Clock::time_point started_;
  Clock::time_point grace_ends_;
  Clock::duration last_answer_time_ = Clock::duration::max();
  std::optional<Outcome> outcome_;
  Clock::time_point outcome_due_;

  std::jthread thread_;
};

}  // namespace warpscope::ui
