#include "ui/timeline/timeline_worker.hpp"

#include <utility>

#include "base/error.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::ui {

using namespace timeline;

std::vector<std::shared_ptr<const Sheet>> TimelineMaker::make(const TimelineJob& job, const std::stop_token& stop) {
  if (!sheet_ || job.subject != subject_) {
    if (job.subject.attempt != subject_.attempt) laboratory_.forget_kernel();
    sheet_.reset();
    subject_ = job.subject;
    sheet_ = make_sheet(subject_.recorded       ? *subject_.recorded
                        : subject_.file.empty() ? laboratory_.run(subject_.run, stop)
                                                : read_trace(subject_.file, stop),
                        stop);
  }
  const Trace& trace = sheet_->trace;
  if (const Cause* cause = sheet_->find_cause(job.cause))
    return {sheet_, make_sheet(what_if(trace, sheet_->explanation, *cause, stop), stop)};
  if (job.with_prediction && job.subject.is_experiment() && trace.source == Source::measured)
    return {sheet_, make_sheet(laboratory_.predict_last(), stop)};
  return {sheet_};
}

TimelineWorker::TimelineWorker(std::function<void()> wake)
    : wake_(std::move(wake)), thread_([this](const std::stop_token& quit) { work(quit); }) {}

TimelineWorker::~TimelineWorker() {
  const std::scoped_lock lock(mutex_);
  pending_.reset();
  stop_running_.request_stop();
}

void TimelineWorker::submit(TimelineJob job) {
  const std::scoped_lock lock(mutex_);
  pending_ = std::move(job);
  changed_.notify_one();
}

std::optional<TimelineOutcome> TimelineWorker::take() {
  constexpr std::chrono::milliseconds grace(300);
  const std::scoped_lock lock(mutex_);
  if (pending_ && std::chrono::steady_clock::now() - started_ > grace) stop_running_.request_stop();
  return std::exchange(outcome_, std::nullopt);
}

void TimelineWorker::work(const std::stop_token& quit) {
  TimelineMaker maker;
  for (std::unique_lock lock(mutex_); changed_.wait(lock, quit, [&] { return pending_.has_value(); });) {
    TimelineOutcome outcome{*std::exchange(pending_, std::nullopt)};
    const std::stop_token stop = (stop_running_ = {}).get_token();
    started_ = std::chrono::steady_clock::now();
    lock.unlock();
    try {
      outcome.sheets = maker.make(outcome.job, stop);
    } catch (const std::bad_alloc&) {
      outcome.error = "this machine does not have enough memory for that";
    } catch (const std::exception& error) {
      outcome.error = error.what();
    }
    if (!stop.stop_requested()) {
      lock.lock();
      outcome_ = std::move(outcome);
      lock.unlock();
      if (wake_) wake_();
    }
    lock.lock();
  }
}

}  // namespace warpscope::ui
