#include <fmt/format.h>
#include <imgui.h>

#include "base/error.hpp"
#include "timeline/text.hpp"
#include "ui/kit/timeline_panel.hpp"
#include "ui/kit/widgets.hpp"
#include "ui/timeline/chart_view.hpp"
#include "ui/timeline/details.hpp"
#include "ui/timeline/experiment_controls.hpp"
#include "ui/timeline/facts.hpp"
#include "ui/timeline/paint.hpp"
#include "ui/timeline/save_controls.hpp"
#include "ui/timeline/timeline_worker.hpp"
#include "ui/timeline/toolbar.hpp"

namespace warpscope::ui {
namespace {

using namespace timeline;

class Panel final : public TimelinePanel {
 public:
  explicit Panel(std::function<void()> wake) : wake_(std::move(wake)) { show_experiment({}, {}); }

  void show_experiment(const Parameters& settings, const std::vector<std::string>& featured) override {
    Experiment experiment;
    for (const auto& [name, value] : settings) set_parameter(experiment, name, value);
    controls_ = ExperimentControls(featured);
    start_over({.run = {experiment}, .attempt = subject_.attempt + 1});
  }

  Parameters parameters() const override {
    Parameters settings;
    for (const Parameter& parameter : timeline::parameters())
      settings[parameter.name] = parameter.text(subject_.run.experiment);
    return settings;
  }

  void open_trace(const std::filesystem::path& file) override {
    start_over({.file = file, .run = subject_.run, .attempt = subject_.attempt + 1});
  }

  void show_recording(std::shared_ptr<const Trace> trace, LaunchLinks links) override {
    start_over({.attempt = subject_.attempt + 1, .recorded = std::move(trace)});
    links_ = std::move(links);
  }

  void offer_kernel(const SourceRequest& source, const LaunchRequest& launch) override {
    offered_ = {source, launch};
    subject_.attempt += runs_open_kernel();
  }

  void update() override {
    if (!worker_) worker_ = std::make_unique<TimelineWorker>(wake_);
    if (std::optional<TimelineOutcome> outcome = worker_->take()) show(std::move(*outcome));
    if (submitted_ != wanted()) {
      worker_->submit(*(submitted_ = wanted()));
      answered_.reset();
    }
  }

  bool busy() const override { return answered_ != wanted(); }
  std::optional<std::string> error() const override { return error_; }

  std::string status() const override {
    if (scene_.sheets.empty()) return {};
    const Trace& trace = sheet().trace;
    const bool named = !trace.devices.empty() && !trace.devices[0].name.empty();
    return (named ? trace.devices[0].name + " · " : "") + dashed_name(trace.source);
  }

  std::map<std::string, double> facts() const override {
    if (scene_.sheets.empty()) return {};
    return timeline_facts(sheet(), subject_.is_experiment() ? &subject_.run.experiment : nullptr);
  }

  void draw_controls() override {
    if (subject_.is_experiment()) {
      draw_experiment_controls();
    } else {
      subject_.recorded ? saving_.draw_trace_button(scene_) : draw_file_controls();
    }
    saving_.draw_message();
  }

  void draw_picture() override {
    if (saving_.work() && wake_) wake_();
    if (scene_.sheets.empty()) {
      if (error_ && !busy()) return empty_state("There is no timeline to show", *error_);
      return empty_state(subject_.is_experiment() ? "Running the experiment…" : "Reading the trace…",
                         subject_.file.filename().string());
    }
    const Explanation& explanation = sheet().explanation;
    if (error_) {
      headline(fmt::format("Showing the last good run: {}.", *error_), Tone::bad);
    } else {
      headline(explanation.summary, explanation.causes.empty() ? Tone::good : Tone::warning);
    }
    draw_timeline_toolbar(scene_, chart_, search_, busy());

    std::vector<LegendEntry> entries;
    for (const auto& [label, look] : legend_keys(scene_, drawing_style())) {
      const Swatch swatch = look.outline != 0 ? Swatch::outlined : look.hatch != 0 ? Swatch::hatched : Swatch::filled;
      entries.push_back({label, swatch == Swatch::filled ? look.fill : look.outline | look.hatch, swatch});
    }
    chart_.draw(scene_, ImGui::GetContentRegionAvail() - ImVec2(0, legend_height(entries)), links_);
    legend(entries);
  }

  void draw_details() override {
    if (!scene_.sheets.empty()) draw_timeline_details(scene_, chart_.range());
  }

  void save_figure(const std::filesystem::path& file, const PictureStyle& style) override {
    if (scene_.sheets.empty()) throw InputError("{}", error_.value_or("there is no timeline to save yet"));
    ui::save_figure(scene_, file, style);
  }

 private:
  const Sheet& sheet() const { return *scene_.sheets.front(); }
  bool runs_open_kernel() const {
    return subject_.is_experiment() && subject_.run.experiment.work == Experiment::Kernel::open_kernel;
  }

  TimelineJob wanted() const {
    TimelineJob job{subject_, scene_.cause, with_prediction_};
    if (runs_open_kernel()) job.subject.run.kernel = offered_;
    return job;
  }

  void start_over(TimelineSubject subject) {
    subject_ = std::move(subject);
    scene_ = {.grouping = scene_.grouping};
    chart_ = {};
    links_ = {};
    search_.clear();
    error_.reset();
  }

  /// An axis that stays as it is shows a change of time as a change of length, so it is refitted only when it must be.
  void steady_axis() {
    if (chart_.moved()) return;
    const Window whole = scene_.whole();
    const bool still_suits =
        scene_.window && whole.to_ns <= scene_.window->to_ns && whole.to_ns > 0.35 * scene_.window->to_ns;
    scene_.window = {whole.from_ns, still_suits ? scene_.window->to_ns : whole.to_ns};
  }

  void show(TimelineOutcome outcome) {
    answered_ = outcome.job;
    if (outcome.job.subject.attempt != subject_.attempt) return;
    error_ = outcome.sheets.empty() ? std::optional(outcome.error) : std::nullopt;
    if (error_) return;
    const bool same_subject = !scene_.sheets.empty() && scene_.sheets[0] == outcome.sheets[0];
    if (!same_subject || (scene_.selection && scene_.selection->sheet > 0)) scene_.selection.reset();
    if (!same_subject) chart_.forget_range();
    scene_.sheets = std::move(outcome.sheets);
    scene_.search(search_);
    steady_axis();
    saving_.scene_changed(scene_);
  }

  void draw_experiment_controls() {
    if (!controls_.draw(subject_.run.experiment, offered_ ? &offered_->launch : nullptr)) return;
    if (!scene_.sheets.empty() && sheet().trace.source == Source::measured)
      toggle("Show the prediction below", with_prediction_);
    saving_.draw_frames_switch(scene_);
    saving_.draw_trace_button(scene_);
  }

  void draw_file_controls() {
    section("Trace");
    paragraph(subject_.file.filename().string());
    if (!scene_.sheets.empty()) {
      draw_trace_facts(sheet());
      if (const std::optional name = draw_longest_names(sheet()))
        scene_.search(search_ = search_ == *name ? "" : *name);
    }
    if (button("Reload")) open_trace(std::filesystem::path(subject_.file));
  }

  std::function<void()> wake_;
  TimelineSubject subject_;
  std::optional<record::KernelRequest> offered_;
  bool with_prediction_ = false;
  std::optional<TimelineJob> submitted_, answered_;
  std::optional<std::string> error_;

  ExperimentControls controls_;
  Scene scene_;
  ChartView chart_;
  LaunchLinks links_;
  std::string search_;

  SaveControls saving_;
  /// Started by the first update.
  std::unique_ptr<TimelineWorker> worker_;
};

}  // namespace

std::unique_ptr<TimelinePanel> make_timeline_panel(std::function<void()> wake) {
  return std::make_unique<Panel>(std::move(wake));
}

}  // namespace warpscope::ui
