#pragma once

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "record/laboratory.hpp"

#include "timeline/figure/sheet.hpp"

namespace warpscope::ui {

/// Where a timeline comes from: a program's run, else a file, else the experiment.
struct TimelineSubject {
  std::filesystem::path file;
  record::ExperimentRequest run;
  /// Raised to read or run the same thing again, and when the open kernel may have changed on disk.
  int attempt = 0;
  std::shared_ptr<const timeline::Trace> recorded;

  bool is_experiment() const { return file.empty() && !recorded; }
  friend bool operator==(const TimelineSubject&, const TimelineSubject&) = default;
};

struct TimelineJob {
  TimelineSubject subject;
  /// The second sheet: the what-if of this cause where the subject has it, else its prediction if that is wanted.
  timeline::Reason cause = timeline::Reason::nothing;
  bool with_prediction = false;

  friend bool operator==(const TimelineJob&, const TimelineJob&) = default;
};

struct TimelineOutcome {
  TimelineJob job;
  /// Empty after an error.
  std::vector<std::shared_ptr<const timeline::Sheet>> sheets;
  std::string error;
};

/// Does jobs, for the window and the command line. It keeps the last subject, so that only a new one is read or run.
class TimelineMaker {
 public:
  /// Throws InputError, gpu::CudaError or Cancelled.
  std::vector<std::shared_ptr<const timeline::Sheet>> make(const TimelineJob& job, const std::stop_token& stop = {});

 private:
  record::Laboratory laboratory_;
  TimelineSubject subject_;
  std::shared_ptr<const timeline::Sheet> sheet_;
};

/// Does jobs on a thread of its own. The newest wins; the one before it gets a short grace, so that a continuous drag
/// still shows pictures.
class TimelineWorker {
 public:
  explicit TimelineWorker(std::function<void()> wake);
  TimelineWorker(const TimelineWorker&) = delete;
  TimelineWorker& operator=(const TimelineWorker&) = delete;
  ~TimelineWorker();

  void submit(TimelineJob job);
  /// The newest outcome, once. Poll it while a job is out, since it also ends a grace that has run out.
  std::optional<TimelineOutcome> take();

 private:
  void work(const std::stop_token& quit);

  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<TimelineJob> pending_;
  std::optional<TimelineOutcome> outcome_;
  std::stop_source stop_running_;
  std::chrono::steady_clock::time_point started_;
  std::jthread thread_;
};

}  // namespace warpscope::ui
