#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "record/captured_run.hpp"
#include "ui/kit/timeline_panel.hpp"
#include "ui/model/documents.hpp"
#include "ui/model/program_output.hpp"
#include "ui/model/worker.hpp"

namespace warpscope::ui {

/// Runs the open file as a whole program, and fetches its launches. Every call comes from the window's thread and
/// returns at once; what has happened shows after `update`.
class ProgramRunner {
 public:
  enum class Phase : std::uint8_t { idle, compiling, running, capturing };

  struct Place {
    std::filesystem::path file;
    std::uint32_t line = 0;
  };

  /// `wake` may be called from any thread.
  ProgramRunner(const EngineOptions& options, const std::function<void()>& wake);
  ProgramRunner(const ProgramRunner&) = delete;
  ProgramRunner& operator=(const ProgramRunner&) = delete;
  ~ProgramRunner();

  /// Tells it the setup and the source as they stand.
  void follow(const lessons::Setup& setup, Documents& documents);
  /// Whether it is a .cu file with a function of that name.
  bool has_main() const;

  /// Ends any run, and starts one of the text that was last followed. Throws InputError.
  void run(const lessons::Setup& setup);
  void stop();
  /// Stops, and forgets the last run.
  void clear();
  /// Fetches the launch that this operation of the trace is, for `take_launch`.
  void open_launch(std::uint32_t operation);

  /// Returns whether there is news to draw.
  bool update();
  /// Each gives its answer to `open_launch` once.
  std::shared_ptr<const Capture> take_launch() { return std::exchange(launch_, nullptr); }
  std::optional<std::string> take_problem() { return std::exchange(problem_, std::nullopt); }

  Phase phase() const { return phase_; }
  /// Also while a run that was made for a capture goes on to its end.
  bool busy() const { return phase_ != Phase::idle || (last_ && last_->is_running_again()); }
  /// Null until a run has ended.
  const record::CapturedRun* last() const { return last_.get(); }
  /// Why it could not be compiled or started.
  const std::optional<Failure>& failure() const { return failure_; }
  /// Whether running again would run the same thing; and whether at least the text is the same.
  bool is_current() const { return is_current_; }
  bool has_same_lines() const { return has_same_lines_; }
  const ProgramOutput& output() const { return output_; }
  const std::vector<record::ProgramFinding>& findings() const;
  /// A number of the last run, for a lesson's text and goal. docs/lessons.md lists them.
  std::optional<double> fact(const std::string& name) const;
  TimelinePanel& timeline() const { return *timeline_; }
  /// What a click on a launch would do.
  std::string invitation(std::uint32_t operation) const;

  /// The line that the source should show: a finding's, an error's, or that of `main`.
  Place place() const { return place_.value_or(Place{file_, main_line_.value_or(0)}); }
  void point_at(Place place) { place_ = std::move(place); }

 private:
  /// All that decides a run.
  struct Order {
    SourceRequest source;
    std::string device;
    std::string arguments;
    std::uint32_t devices = 1;
    EngineChoice engine = EngineChoice::automatic;

    friend bool operator==(const Order&, const Order&) = default;
  };

  /// What one job has to tell. A job that nobody waits for any more still writes to its own.
  struct Report;
  using Work = std::function<void(Report&, const std::stop_token&)>;

  Order order_for(const lessons::Setup& setup) const;
  void submit(Phase phase, Work work);
  void serve(const std::stop_token& quit);
  void take(Report& report);
  std::shared_ptr<const record::UserProgram> build(Order order, const std::stop_token& stop);

  EngineOptions options_;
  std::function<void()> wake_;
  std::unique_ptr<TimelinePanel> timeline_;

  std::filesystem::path file_;
  std::string text_;
  std::optional<std::uint32_t> main_line_;
  std::optional<Order> order_;
  bool is_current_ = false;
  bool has_same_lines_ = false;

  Phase phase_ = Phase::idle;
  std::shared_ptr<Report> awaited_;
  ProgramOutput output_;
  Clock::time_point output_taken_;
  std::shared_ptr<record::CapturedRun> last_;
  std::optional<Failure> failure_;
  std::shared_ptr<const Capture> launch_;
  std::optional<std::string> problem_;
  std::optional<Place> place_;

  /// The last program that was compiled. Only the worker touches it.
  struct Built {
    Order order;
    std::vector<FileStamp> inputs;
    std::shared_ptr<const record::UserProgram> program;
  };
  std::optional<Built> built_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::function<void()> pending_;
  std::jthread thread_;
};

}  // namespace warpscope::ui
