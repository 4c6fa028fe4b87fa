#include "ui/model/worker.hpp"

#include <algorithm>
#include <utility>

#include "analyzer/feedback.hpp"
#include "cpu/cpu_engine.hpp"
#include "render/gl_canvas.hpp"
#include "ui/model/failure.hpp"
#include "ui/model/route_facts.hpp"

namespace warpscope::ui {
namespace {

using namespace std::chrono_literals;

/// A run that is expected to take longer answers first with one block.
constexpr auto slow_run = 80ms;
constexpr auto run_grace = 150ms;
constexpr auto compile_grace = 600ms;
/// The warp instructions that one core of the CPU engine gets through in about 25 ms.
constexpr double quick_instructions_per_core = 1e6;

double threads_of(const Dim3& grid, const Dim3& block) {
  return static_cast<double>(grid.count()) * static_cast<double>(block.count());
}

render::Layout layout_of(const Analysis& analysis, const Job& job, std::uint64_t elements) {
  Dim3 shape = analysis.shown_shape;
  if (job.row_length > 0) {
    shape = {static_cast<std::uint32_t>(std::min<std::uint64_t>(job.row_length, elements)), 1, 1};
    shape.y = static_cast<std::uint32_t>((elements + shape.x - 1) / shape.x);
  }
  return {.type = analysis.launch.buffers[*analysis.shown].type,
          .shape = shape,
          .columns = job.columns > 0 ? std::min(job.columns, shape.x) : shape.x,
          .grid = analysis.launch.grid,
          .block = analysis.launch.block};
}

}  // namespace

/// What lives on the worker's thread.
class Worker::Runner {
 public:
  Runner(Worker& worker, const EngineOptions& options)
      : worker_(worker),
        analyzer_(options.engine, options.gpu_ordinal),
        has_both_engines_(options.engine == EngineChoice::automatic && analyzer_.uses_gpu()) {
    if (worker.context_) canvas_.emplace(options.allow_interop);
  }

  void run(const Job& job, const std::stop_token& stop) {
    const Extent shown = has_both_engines_ && !is_ready(job) ? answer_from_cpu(job, stop) : Extent::nothing;
    if (shown == Extent::grid) return worker_.publish({job, whole_ = analyze(job, Extent::exact, stop)});
    const bool same_code = whole_ && whole_->job.source == job.source;
    const bool slow = same_code && expected_time(job) > slow_run;
    if (slow && only_block_differs(job)) return worker_.publish({job, with_new_log(job, stop)});
    // Whether new code is slow is not known yet: its one block is shown only if the rest keeps the user waiting.
    if ((slow || !same_code) && shown == Extent::nothing)
      worker_.publish({job, analyze(job, Extent::block, stop)}, slow ? 20ms : slow_run);

    const auto start = Clock::now();
    try {
      whole_ = analyze(job, Extent::grid, stop);
      whole_time_ = Clock::now() - start;
    } catch (const Cancelled&) {
      whole_time_ = std::max(whole_time_, Clock::now() - start);
      throw;
    }
    worker_.publish({job, whole_});
    if (whole_->analysis.provisional) worker_.publish({job, whole_ = analyze(job, Extent::exact, stop)});
  }

  bool has_compiled(const Job& job) const { return ready_ && ready_->first == job.source; }

 private:
  enum class Extent { nothing, block, grid, exact };
  enum class Where { best, cpu };

  static bool is_current(const Module& module) { return std::ranges::all_of(module.inputs, &FileStamp::is_current); }
  bool is_ready(const Job& job) const { return ready_ && ready_->first == job.source && is_current(*ready_->second); }

  /// New code waits for ptxas before the GPU engine can run it. Meanwhile the CPU engine shows the whole grid if that
  /// is quick, else one block. Returns which it was.
  Extent answer_from_cpu(const Job& job, const std::stop_token& stop) {
    if (job.launches > 1) return Extent::nothing;
    std::shared_ptr<const Result> result;
    try {
      result = analyze(job, Extent::block, stop, Where::cpu);
      const double instructions =
          static_cast<double>(result->totals.instructions) * static_cast<double>(result->launch().grid.count());
      if (instructions <= quick_instructions_per_core * cpu::usable_cores())
        result = analyze(job, Extent::grid, stop, Where::cpu);
    } catch (const CompileError&) {
      throw;
    } catch (const InputError&) {
      return Extent::nothing;  // The GPU engine may run what the CPU engine cannot.
    }
    // A drag would never get more than one block if each move ended the wait for ptxas.
    worker_.publish({job, result}, {}, result->partial);
    return result->partial ? Extent::block : Extent::grid;
  }

  std::chrono::duration<double> expected_time(const Job& job) const {
    const Launch& last = whole_->launch();
    const double growth = threads_of(job.launch.grid.value_or(last.grid), job.launch.block.value_or(last.block)) /
                          threads_of(last.grid, last.block);
    return std::max<std::chrono::duration<double>>(1.0 * whole_time_, 1ms * whole_->profile().analysis_ms * growth) *
           std::min(growth, 1.0);
  }

  bool only_block_differs(Job job) const {
    return std::exchange(job.block, whole_->job.block) != whole_->job.block && job == whole_->job &&
           !whole_->analysis.provisional && is_current(*whole_->analysis.module);
  }

  AnalysisRequest request_for(const Job& job, Extent extent, const std::stop_token& stop) {
    worker_.progress_ = 0;
    AnalysisRequest request{.source = job.source,
                            .launch = job.launch,
                            .show = job.show,
                            .device = job.device,
                            .wait_for_machine_code = extent == Extent::exact,
                            .want_listing = job.want_listing,
                            .run = {.count_reads = job.count_reads,
                                    .selected_block = job.block,
                                    .only_selected_block = extent == Extent::block,
                                    .step_limit = job.step_limit,
                                    .progress = &worker_.progress_}};
    request.contents = feedback_.after(job.launches - 1, job.feedback, request, analyzer_, stop);
    return request;
  }

  std::shared_ptr<const Result> with_new_log(const Job& job, const std::stop_token& stop) {
    auto result = std::make_shared<Result>(*whole_);
    result->job = job;
    result->analysis.profile.log = analyzer_.analyze(request_for(job, Extent::block, stop), stop).profile.log;
    add_facts(*result);
    return whole_ = result;
  }

  std::shared_ptr<const Result> analyze(const Job& job, Extent extent, const std::stop_token& stop,
                                        Where where = Where::best) {
    AnalysisRequest request = request_for(job, extent, stop);
    request.avoid_gpu = where == Where::cpu;
    if (canvas_) {
      canvas_->take();  // Whatever a cancelled run left.
      request.run.canvas = &*canvas_;
    }
    auto result = std::make_shared<Result>(Result{.job = job, .analysis = analyzer_.analyze(request, stop)});
    if (where == Where::best) ready_ = {job.source, result->analysis.module};
    result->partial = extent == Extent::block;
    if (auto planes = canvas_ ? canvas_->take() : nullptr; planes && planes->elements() > 0 && result->analysis.shown) {
      if (!summarizer_) summarizer_.emplace();
      const render::Layout layout = layout_of(result->analysis, job, planes->elements());
      result->picture = std::make_shared<render::Picture>(planes, layout, summarizer_->summarize(*planes, layout));
    }
    if (canvas_) result->copy_reason = canvas_->copy_reason();
    add_facts(*result);
    return result;
  }

  void add_facts(Result& result) {
    result.derive();
    if (!result.job.time_interop || !result.picture || result.partial) return;
    const lessons::Facts& times = routes_.of(result.picture->planes->bytes()[0], analyzer_.uses_gpu());
    result.facts.insert(times.begin(), times.end());
  }

  Worker& worker_;
  Analyzer analyzer_;
  const bool has_both_engines_;
  Feedback feedback_;
  RouteFacts routes_;
  std::optional<render::GlCanvas> canvas_;
  std::optional<render::Summarizer> summarizer_;
  /// The code that the better engine ran last, and is ready to run again.
  std::optional<std::pair<SourceRequest, std::shared_ptr<const Module>>> ready_;
  /// The last run of a whole grid.
  std::shared_ptr<const Result> whole_;
  Clock::duration whole_time_{};
};

Worker::Worker(const EngineOptions& options, std::unique_ptr<render::Context> context, std::function<void()> wake)
    : context_(std::move(context)),
      wake_(std::move(wake)),
      thread_([this, options](const std::stop_token& quit) { work(quit, options); }) {}

Worker::~Worker() { cancel(); }

void Worker::work(const std::stop_token& quit, const EngineOptions& options) {
  std::optional<Runner> runner;
  for (;;) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, quit, [&] { return pending_.has_value(); })) break;
    running_ = std::exchange(pending_, std::nullopt);
    const Job job = *running_;
    const std::stop_token stop = (stop_running_ = std::stop_source()).get_token();
    started_ = Clock::now();
    grace_ends_ = runner && runner->has_compiled(job) ? started_ + run_grace : Clock::time_point::max();
    lock.unlock();

    std::optional<Failure> failure = failure_of([&] {
      if (!runner) {
        if (context_) context_->make_current();
        runner.emplace(*this, options);
      }
      runner->run(job, stop);
    });
    if (failure) publish({.job = job, .failure = std::move(failure)});
    lock.lock();
    running_.reset();
    lock.unlock();
    wake_();
  }
  outcome_.reset();
  runner.reset();
  if (context_) context_->release();
}

void Worker::publish(Outcome outcome, Clock::duration hold, bool keeps_grace) {
  {
    const std::scoped_lock lock(mutex_);
    const auto now = Clock::now();
    outcome_ = std::move(outcome);
    outcome_due_ = now + hold;
    if (!keeps_grace) grace_ends_ = now + hold;
    last_answer_time_ = now - started_;
    stop_if_superseded();
  }
  changed_.notify_all();
  wake_();
}

void Worker::stop_if_superseded() {
  if (!running_ || !pending_) return;
  // A compile that the next job needs too is never thrown away.
  const auto now = Clock::now();
  if (now >= grace_ends_ || (pending_->source != running_->source && now >= started_ + compile_grace)) {
    stop_running_.request_stop();
  }
}

void Worker::submit(Job job) {
  {
    const std::scoped_lock lock(mutex_);
    pending_ = std::move(job);
    stop_if_superseded();
  }
  changed_.notify_all();
}

void Worker::cancel() {
  const std::scoped_lock lock(mutex_);
  pending_.reset();
  stop_running_.request_stop();
}

std::optional<Outcome> Worker::take() {
  const std::scoped_lock lock(mutex_);
  stop_if_superseded();
  return Clock::now() >= outcome_due_ ? std::exchange(outcome_, std::nullopt) : std::nullopt;
}

bool Worker::wait_if_quick(Clock::duration limit) {
  std::unique_lock lock(mutex_);
  return (pending_ || running_ || outcome_) && last_answer_time_ < limit &&
         changed_.wait_for(lock, limit, [&] { return outcome_.has_value(); });
}

bool Worker::busy() const {
  const std::scoped_lock lock(mutex_);
  return pending_ || running_ || outcome_;
}

}  // namespace warpscope::ui
