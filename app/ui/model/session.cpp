#include "ui/model/session.hpp"

#include <algorithm>
#include <utility>

#include "base/paths.hpp"
#include "lessons/formula.hpp"
#include "ui/model/locks.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/model/recovery.hpp"

namespace warpscope::ui {
namespace {

using namespace std::chrono_literals;

Job job_for(const lessons::Setup& setup, bool want_listing) {
  AnalysisRequest request = setup.request();
  const auto size = [&](const char* name) {
    return static_cast<std::uint32_t>(std::clamp(setup.number(name).value_or(0), 0.0, 1e9));
  };
  const std::uint64_t blocks = request.launch.grid ? request.launch.grid->count() : ~std::uint64_t{0};
  return {.source = std::move(request.source),
          .launch = std::move(request.launch),
          .show = setup.show,
          .device = setup.device,
          .block = setup.selection.block < blocks ? setup.selection.block : 0,
          .step_limit = request.run.step_limit,
          .count_reads = setup.coloring == Coloring::reads,
          .want_listing = want_listing,
          .row_length = size("row_length"),
          .columns = size("columns"),
          .feedback = setup.feedback,
          .launches = setup.launches(),
          .time_interop = setup.time_interop};
}

}  // namespace

Session::Session(const SessionOptions& options, lessons::Course course, std::unique_ptr<render::Context> context,
                 const std::function<void()>& wake)
    : options_(options),
      course_(std::move(course)),
      progress_(options.remember ? state_dir() / "progress.toml" : ""),
      worker_(options.engine, std::move(context), wake),
      sweep_(options.engine, wake),
      paddings_(options.engine, wake),
      timeline_(make_timeline_panel(wake)),
      program_(std::make_unique<ProgramRunner>(options.engine, wake)) {
  if (!course_.problems.empty()) notify(course_.problems.front(), Tone::warning);
}

Session::~Session() { keep_edits(); }

void Session::start(lessons::Opening opening) {
  auto& [first, lesson] = opening;
  if (first.trace.empty()) {
    std::vector<std::string> featured;
    if (lesson && lesson->setup.view == View::timeline && !lesson->setup.program.shown) {
      for (const lessons::Control& control : lesson->controls) featured.push_back(control.name);
    }
    timeline_->show_experiment(first.timeline, featured);
  } else {
    timeline_->open_trace(first.trace);
  }
  keep_edits();
  worker_.cancel();
  sweep_.clear();
  paddings_.clear();
  program_->clear();
  setup = std::move(first);
  lesson_ = std::move(lesson);
  ++starts_;
  documents_ = {};
  submitted_.reset();
  result_.reset();
  failure_.reset();
  focus_.reset();
  inputs_.clear();
  playing = cancelled_ = false;

  // Edits that came in a file were not made from what is on this disk.
  for (const auto& [file, text] : setup.source.edits) {
    documents_.set_contested(file, !Documents::is_shipped(file) && documents_.text(file, {}) != text);
  }
  if (options_.remember && setup.source.edits.empty()) {
    setup.source.edits = recover_unsaved(setup.source.file, documents_);
    if (!setup.source.edits.empty()) notify("Your unsaved edits from last time are back. Revert discards them.");
  } else if (options_.remember) {
    attempt([&] {
      if (const auto aside = set_aside_unsaved(setup.source.file, setup.source.edits))
        notify("This setup has edits of its own. Your earlier unsaved ones are in " + aside->string(), Tone::warning);
    });
  }
  kept_ = setup.source;
  program_->follow(setup, documents_);  // From now on its file is watched.
}

void Session::run_program() {
  watch_files();
  program_->follow(setup, documents_);
  program_->run(setup);
  setup.program.shown = true;
  setup.view = View::timeline;
  playing = false;
}

void Session::take_launch(std::shared_ptr<const Capture> capture) {
  choose_launch(setup, std::move(capture));
  if (setup.view == View::timeline) setup.view = kernel_view_;
  worker_.cancel();
  sweep_.clear();
  paddings_.clear();
  submitted_.reset();
  result_.reset();
  failure_.reset();
  focus_.reset();
}

bool Session::update() {
  const auto now = Clock::now();
  bool news = watch_files();
  program_->follow(setup, documents_);
  news |= program_->update();
  if (std::shared_ptr<const Capture> capture = program_->take_launch()) take_launch(std::move(capture));
  if (const std::optional<std::string> problem = program_->take_problem()) notify(*problem, Tone::bad);
  if (setup.view != View::timeline && setup.view != View::sweep) kernel_view_ = setup.view;
  news |= submit_changes();
  if (std::optional<Outcome> outcome = worker_.take()) {
    take(std::move(*outcome));
    news = true;
  }
  news |= sweep_.update();
  news |= paddings_.update();
  if (setup.view == View::timeline) {
    timeline().update();
    if (setup.trace.empty()) setup.timeline = timeline_->parameters();
  }
  if (playing && now - last_step_ > (setup.view == View::banks || setup.view == View::memory ? 400ms : 70ms)) {
    last_step_ = now;
    playing = step(1);
    news = true;
  }
  if (lesson_ && !progress_.has(lesson_->id) && goal_reached() == true) attempt([&] { progress_.add(lesson_->id); });
  if (notice_ && now > notice_->until) {
    notice_.reset();
    news = true;
  }
  const bool is_busy = busy();
  return std::exchange(was_busy_, is_busy) != is_busy || news;
}

bool Session::submit_changes() {
  if (setup.source.file.empty() || shows_program()) return false;
  try {
    Job job = job_for(setup, wants_listing || setup.view == View::divergence);
    if (job == submitted_) return false;
    if (!worker_.busy()) last_news_ = Clock::now();
    cancelled_ = false;
    submitted_ = job;
    worker_.submit(std::move(job));
    return true;
  } catch (const InputError& error) {
    submitted_.reset();
    worker_.cancel();
    const bool is_new = !failure_ || failure_->message != error.what();
    failure_ = Failure{error.what()};
    return is_new;
  }
}

void Session::take(Outcome outcome) {
  if (outcome.job.source.file != setup.source.file || outcome.job.launch.capture != setup.capture || !submitted_)
    return;
  last_news_ = Clock::now();
  failure_ = std::move(outcome.failure);
  if (!outcome.result) return;
  const std::shared_ptr<const Result> before = std::exchange(result_, std::move(outcome.result));
  inputs_ = result_->analysis.module->inputs;
  focus_.reset();
  timeline_->offer_kernel(result_->job.source, result_->analysis.stated);

  Selection& selection = setup.selection;
  const auto& steps = result_->log().steps;
  if (selection.block >= result_->launch().grid.count() && result_->job == *submitted_) selection.block = 0;
  if (selection.warp >= result_->launch().warps_per_block()) selection.warp = selection.step = std::nullopt;
  // Where the same step is now another instruction, its line and warp stay selected.
  if (selection.step && (*selection.step >= steps.size() || steps[*selection.step].warp != selection.warp ||
                         result_->instruction_at(*selection.step).source != selection.line)) {
    selection.step.reset();
  }
  if (before && before->analysis.signature.symbol != result_->analysis.signature.symbol) selection.line.reset();
}

bool Session::watch_files() {
  const auto now = Clock::now();
  if (now - last_look_ < 80ms) return false;
  last_look_ = now;
  keep_edits();
  bool changed = documents_.refresh(setup.source.edits);
  for (FileStamp& input : inputs_) changed |= std::exchange(input, FileStamp::of(input.path)) != input;
  if (!changed) return false;
  rerun();
  sweep_.clear();
  paddings_.clear();
  return true;
}

void Session::keep_edits() {
  if (!options_.remember || kept_.file != setup.source.file || kept_.edits == setup.source.edits) return;
  kept_.edits = setup.source.edits;
  attempt([&] { keep_unsaved(kept_.file, kept_.edits, documents_); });
}

void Session::settle(const std::stop_token& stop) {
  for (update(); busy(); update()) {
    throw_if_cancelled(stop);
    std::this_thread::sleep_for(2ms);
  }
  update();
}

bool Session::busy() const {
  return worker_.busy() || sweep_.busy() || paddings_.busy() || program_->busy() ||
         (setup.view == View::timeline && timeline().busy());
}

void Session::cancel() {
  cancelled_ = worker_.busy();
  worker_.cancel();
}

std::optional<double> Session::fact(const std::string& name) const {
  const bool is_about_program = shows_program() || (lesson_ && lesson_->setup.program.shown);
  if (const std::optional<double> number = is_about_program ? program_->fact(name) : std::nullopt) return number;
  if (setup.view == View::timeline || setup.source.file.empty() || is_about_program) {
    const lessons::Facts facts = timeline().facts();
    if (facts.contains(name)) return facts.at(name);
  }
  // A lesson's own names come first, except that the launch is the one that really ran.
  const bool in_result = result_ && result_->facts.contains(name);
  if (in_result && (setup.launch.contains(name) || !setup.get(name))) return result_->facts.at(name);
  return setup.number(name);
}

std::optional<bool> Session::goal_reached() const {
  if (!lesson_ || !lesson_->goal) return std::nullopt;
  const bool judged =
      lesson_->setup.program.shown ? program_->is_current() && program_->fact("ran") == 1 && !timeline().busy()
      : setup.source.file.empty()
          ? !timeline_->busy() && !timeline_->error()
          : result_ && !result_->partial && !result_->analysis.provisional && !failure_ && submitted_ == result_->job;
  if (!judged) return std::nullopt;
  try {
    return lessons::evaluate(lesson_->goal->check, [&](const std::string& name) { return fact(name); }) != 0;
  } catch (const InputError&) {
    return std::nullopt;  // It needs a fact that this result lacks, such as writes while reads are on show.
  }
}

TimelinePanel& Session::timeline() const { return setup.program.shown ? program_->timeline() : *timeline_; }

void Session::toggle_pin() {
  pinned_ = pinned_ || !result_ ? std::nullopt : std::optional(Pinned{result_, setup.selection});
}

void Session::notify(std::string message, Tone tone) {
  notice_ = {std::move(message), tone, Clock::now() + (tone == Tone::bad ? 10s : 5s)};
}

void Session::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    notify(error.what(), Tone::bad);
  }
}

bool Session::has_unsaved_work() const {
  return std::ranges::any_of(setup.source.edits, [](const auto& edit) { return !Documents::is_shipped(edit.first); });
}

}  // namespace warpscope::ui
