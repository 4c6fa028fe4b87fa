#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lessons/opening.hpp"
#include "lessons/progress.hpp"
#include "ui/kit/timeline_panel.hpp"
#include "ui/model/documents.hpp"
#include "ui/model/trials.hpp"
#include "ui/model/worker.hpp"

namespace warpscope::ui {

class ProgramRunner;

struct SessionOptions {
  EngineOptions engine;
  /// Whether to read and write the user's settings and unsaved edits.
  bool remember = false;
};

/// A line for the user that goes away by itself.
struct Notice {
  std::string message;
  Tone tone = Tone::plain;
  Clock::time_point until;
};

/// Everything that the window shows, and no drawing. Panels change `setup` as they like; `update` makes the rest
/// follow.
class Session {
 public:
  /// `context` is for the worker, and may be null. `wake` may be called from any thread.
  Session(const SessionOptions& options, lessons::Course course, std::unique_ptr<render::Context> context,
          const std::function<void()>& wake);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  lessons::Setup setup;
  /// The machine code is read in full only for its listing and for the Divergence view.
  bool wants_listing = false;
  /// Steps forwards by itself.
  bool playing = false;

  /// Starts over from a setup. Throws InputError for bad timeline parameters, leaving things as they were.
  void start(lessons::Opening opening);
  /// How often that has happened, so that panels know when to forget what they were showing.
  std::uint64_t starts() const { return starts_; }

  /// Hands any change of `setup` to the worker and takes in what has finished. Returns whether there is news to draw.
  bool update();
  /// Updates until nothing is left to do. Throws Cancelled.
  void settle(const std::stop_token& stop = {});
  bool busy() const;
  /// Stops the running job; the picture stays, marked as out of date, until `rerun` or a change.
  void cancel();
  void rerun() { submitted_.reset(); }
  bool was_cancelled() const { return cancelled_; }
  /// How long the work in hand has been going on.
  Clock::duration busy_for() const { return worker_.busy() ? Clock::now() - last_news_ : Clock::duration(); }

  /// The last good result, which stays through failures. Null before the first.
  const std::shared_ptr<const Result>& result() const { return result_; }
  const std::optional<Failure>& failure() const { return failure_; }
  const std::optional<lessons::Lesson>& lesson() const { return lesson_; }
  const lessons::Course& course() const { return course_; }
  const lessons::Progress& progress() const { return progress_; }
  /// A number of the result on show or of the setup, for a lesson's text and goal.
  std::optional<double> fact(const std::string& name) const;
  /// Nothing while there is no finished result to judge.
  std::optional<bool> goal_reached() const;

  /// Whether the view is the Timeline and shows the program. The kernel is then left alone.
  bool shows_program() const { return setup.view == View::timeline && setup.program.shown; }
  /// Compiles the source as it stands, runs it and shows its timeline. No other call starts a user's host code afresh.
  void run_program();

  /// The step that the current view shows.
  std::optional<std::uint32_t> focus() const;
  void select_step(std::uint32_t step);
  /// Each leaves open what lies below it.
  void select_block(std::uint64_t block);
  void select_warp(std::uint32_t warp);
  void select_thread(std::uint64_t block, std::uint32_t thread);
  void select_line(ptx::Location line);
  /// Goes to its place, in the view that shows it best.
  void select_finding(const Finding& finding);
  /// To the next or previous step of the block that concerns the view; returns whether there was one.
  bool step(int direction);

  /// Kept beside later results.
  struct Pinned {
    std::shared_ptr<const Result> result;
    Selection selection;
  };
  const std::optional<Pinned>& pinned() const { return pinned_; }
  void toggle_pin();

  void notify(std::string message, Tone tone = Tone::plain);
  const std::optional<Notice>& notice() const { return notice_; }
  /// Runs something that the user asked for; an InputError becomes a notice.
  void attempt(const std::function<void()>& action);

  /// Whether files of the user's own have unsaved edits.
  bool has_unsaved_work() const;
  const SessionOptions& options() const { return options_; }
  Documents& documents() { return documents_; }
  Worker& worker() { return worker_; }
  Trials& sweep() { return sweep_; }
  Trials& paddings() { return paddings_; }
  ProgramRunner& program() const { return *program_; }
  /// The program's where that is shown, else that of the experiment or trace file.
  TimelinePanel& timeline() const;

 private:
  bool submit_changes();
  void take(Outcome outcome);
  void take_launch(std::shared_ptr<const Capture> capture);
  bool watch_files();
  void keep_edits();

  SessionOptions options_;
  lessons::Course course_;
  lessons::Progress progress_;
  std::optional<lessons::Lesson> lesson_;
  Documents documents_;
  Worker worker_;
  Trials sweep_;
  Trials paddings_;
  std::unique_ptr<TimelinePanel> timeline_;
  std::unique_ptr<ProgramRunner> program_;
  /// Where a click on a launch leads.
  View kernel_view_ = View::grid;

  std::optional<Job> submitted_;
  std::shared_ptr<const Result> result_;
  std::optional<Failure> failure_;
  std::optional<Pinned> pinned_;
  std::optional<Notice> notice_;
  std::uint64_t starts_ = 0;
  bool cancelled_ = false;
  bool was_busy_ = false;
  std::vector<FileStamp> inputs_;
  SourceRequest kept_;
  Clock::time_point last_news_, last_look_, last_step_;

  struct Focus {
    Selection selection;
    View view;
    std::optional<std::uint32_t> step;
  };
  mutable std::optional<Focus> focus_;
};

}  // namespace warpscope::ui
