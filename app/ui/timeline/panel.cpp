#include <fmt/format.h>
#include <imgui.h>
#include <imgui_stdlib.h>

#include <algorithm>

#include "base/error.hpp"
#include "timeline/text.hpp"
#include "timeline/trace_file.hpp"
#include "ui/kit/timeline_panel.hpp"
#include "ui/kit/widgets.hpp"
#include "ui/timeline/chart_view.hpp"
#include "ui/timeline/details.hpp"
#include "ui/timeline/frame_recorder.hpp"
#include "ui/timeline/paint.hpp"
#include "ui/timeline/timeline_worker.hpp"

namespace warpscope::ui {
namespace {

using namespace timeline;

constexpr std::size_t usual_controls = 7;

void parameter_control(const Parameter& parameter, Experiment& experiment) {
  double value = parameter.get(experiment);
  ImGui::BeginGroup();
  if (parameter.choices.empty()) {
    const bool wide = parameter.slider_maximum > 16;
    slider(parameter.label, value,
           {parameter.minimum, parameter.slider_maximum,
            parameter.whole                  ? 1.0
            : parameter.slider_maximum > 100 ? 1
                                             : 0.05,
            wide, true});
  } else {
    auto chosen = static_cast<std::size_t>(value);
    choice(parameter.label, chosen, parameter.choices);
    value = static_cast<double>(chosen);
  }
  ImGui::EndGroup();
  hint(fmt::format("{} ({})", parameter.help, parameter.name));
  parameter.set(experiment, std::clamp(value, parameter.minimum, parameter.maximum));
}

/// Each setting under a name that a formula can hold (`kernel_ms`, `order_breadth`), and what some timers would read.
void add_experiment_facts(const Experiment& experiment, const Trace& trace, std::map<std::string, double>& numbers) {
  const auto add = [&](std::string name, double value) {
    std::ranges::replace(name, '-', '_');
    numbers.emplace(name, value);
  };
  for (const Parameter& parameter : parameters()) {
    if (parameter.choices.empty()) add(parameter.name, parameter.get(experiment));
    for (const std::string& option : parameter.choices)
      add(parameter.name + "_" + option, option == parameter.text(experiment));
  }
  const auto last = std::ranges::max_element(
      trace.operations, {}, [](const Operation& operation) { return std::pair(operation.stream, operation.end_ns); });
  if (last != trace.operations.end())
    add("last_stream_ms", static_cast<double>(last->end_ns - gpu_span(trace).start_ns) / 1e6);
  for (const Call& call : trace.calls) {
    const double ms = static_cast<double>(call.end_ns - trace.calls.front().start_ns) / 1e6;
    double& latest = numbers[call.kind < CallKind::sync_stream ? "issued_ms" : "synchronized_ms"];
    latest = std::max(latest, ms);
  }
}

void launch_controls(LaunchRequest& launch) {
  for (auto [name, shape, most] : {std::tuple("Grid", &launch.grid, 4096.0), {"Block", &launch.block, 1024.0}}) {
    if (!*shape) continue;
    const Range range{.min = 1, .max = most, .logarithmic = true, .open = true};
    const bool has_z = (*shape)->z > 1;
    slider(fmt::format("{} x", name), (*shape)->x, range);
    slider(fmt::format("{} y", name), (*shape)->y, range);
    if (has_z) slider(fmt::format("{} z", name), (*shape)->z, range);
  }
}

class Panel final : public TimelinePanel {
 public:
  explicit Panel(std::function<void()> wake) : wake_(std::move(wake)) { show_experiment({}, {}); }

  void show_experiment(const Parameters& settings, const std::vector<std::string>& featured) override {
    Experiment experiment;
    for (const auto& [name, value] : settings) set_parameter(experiment, name, value);
    std::vector<const Parameter*> first;
    for (const std::string& name : featured)
      if (const Parameter* parameter = find_parameter(name)) first.push_back(parameter);
    if (first.empty())
      for (const Parameter& parameter : timeline::parameters().first(usual_controls)) first.push_back(&parameter);
    featured_ = std::move(first);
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
    const Explanation& explanation = sheet().explanation;
    const auto ms = [](std::int64_t ns) { return static_cast<double>(ns) / 1e6; };
    std::map<std::string, double> numbers{{"total_ms", ms(explanation.total_ns())},
                                          {"serial_ms", ms(explanation.costs.usage.serial_ns)},
                                          {"operations", static_cast<double>(explanation.operations)},
                                          {"overlap_percent", explanation.overlap_percent},
                                          {"idle_percent", explanation.idle_percent},
                                          {"causes", static_cast<double>(explanation.causes.size())},
                                          {"measured", sheet().trace.source == Source::measured}};
    for (const auto& [kind, name] : magic_enum::enum_entries<Reason>())
      if (const Cause* cause = sheet().find_cause(kind); kind < Reason::unexplained)
        numbers[fmt::format("{}_ms", name)] = cause != nullptr ? ms(cause->cost_ns) : 0;
    if (subject_.is_experiment()) add_experiment_facts(subject_.run.experiment, sheet().trace, numbers);
    return numbers;
  }

  void draw_controls() override {
    if (subject_.is_experiment()) {
      draw_experiment_controls();
    } else {
      subject_.recorded ? draw_save_button() : draw_file_controls();
    }
    if (!message_.empty()) paragraph(message_, Tone::muted);
  }

  void draw_picture() override {
    record_frames();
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
    draw_toolbar();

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
    if (recording_) recorder_->add(scene_);
  }

  /// A failure to save is shown under the controls.
  void try_to(const std::function<void()>& action) {
    try {
      action();
    } catch (const InputError& failure) {
      message_ = failure.what();
      recording_ = false;
      recorder_.reset();
    }
  }

  void record_frames() {
    if (!recorder_ || !recorder_->busy()) return;
    try_to([&] {
      recorder_->work();
      message_ = fmt::format("{} and animation.gif in {}", counted(recorder_->frames(), "frame"),
                             recorder_->folder().string());
    });
    if (wake_) wake_();
  }

  void draw_recording_switch() {
    ImGui::BeginDisabled(scene_.sheets.empty() || (!recording_ && recorder_ && recorder_->busy()));
    if (toggle("Save a frame for each change", recording_) && recording_) {
      try_to([&] {
        recorder_.emplace(output_folder_, PictureStyle{.theme = Gui::current().theme()});
        recorder_->add(scene_);
      });
    }
    ImGui::EndDisabled();
    hint("Numbered PNG files and an animated GIF, in a new folder");
  }

  void draw_experiment_controls() {
    section("Experiment");
    const Parameter* work = find_parameter("work");
    if (offered_ || runs_open_kernel()) parameter_control(*work, subject_.run.experiment);
    if (offered_ && runs_open_kernel()) launch_controls(offered_->launch);
    const auto control = [&](const Parameter& parameter) {
      if (&parameter != work && !(parameter.only_for_spin() && runs_open_kernel()))
        parameter_control(parameter, subject_.run.experiment);
    };
    for (const Parameter* parameter : featured_) control(*parameter);
    const bool open =
        ImGui::TreeNodeEx("More settings", ImGuiTreeNodeFlags_NoTreePushOnOpen | ImGuiTreeNodeFlags_SpanAvailWidth);
    mark_item("More settings");
    if (!open) return;
    for (const Parameter& parameter : timeline::parameters())
      if (std::ranges::count(featured_, &parameter) == 0) control(parameter);
    if (!scene_.sheets.empty() && sheet().trace.source == Source::measured)
      toggle("Show the prediction below", with_prediction_);
    draw_recording_switch();
    draw_save_button();
  }

  void draw_save_button() {
    if (scene_.sheets.empty() || !button("Save trace")) return;
    try_to([&] {
      const std::filesystem::path file = render::unused_path(output_folder_, "timeline", "json");
      write_trace(sheet().trace, file);
      message_ = "Saved " + file.string();
    });
  }

  void draw_file_controls() {
    section("Trace");
    paragraph(subject_.file.filename().string());
    if (!scene_.sheets.empty()) {
      const Trace& trace = sheet().trace;
      if (!trace.parameters.empty()) paragraph(trace.parameters.substr(0, 1000), Tone::muted);
      paragraph(provenance(trace), Tone::muted);
      fact("Operations", grouped(sheet().explanation.operations));
      fact("Streams", grouped(sheet().stream_rows.size()));
      fact("Host calls", grouped(trace.calls.size()));
      if (trace.dropped_records > 0) fact("Dropped records", grouped(trace.dropped_records), Tone::bad);
      if (const std::optional name = draw_longest_names(sheet()))
        scene_.search(search_ = search_ == *name ? "" : *name);
    }
    if (button("Reload")) open_trace(std::filesystem::path(subject_.file));
  }

  void draw_toolbar() {
    const ScopedFont font(Face::regular, 14);
    const bool measured = sheet().trace.source == Source::measured;
    badge(!measured                               ? "predicted"
          : sheet().trace.method == "CUDA events" ? "measured by events"
                                                  : "measured",
          measured ? Tone::good : Tone::warning);
    hint(provenance(sheet().trace));
    ImGui::SameLine();
    static const std::vector<std::string> groupings{"By stream", "By engine"};
    auto grouping = static_cast<std::size_t>(scene_.grouping);
    if (segments("Rows", grouping, groupings)) scene_.first_row = 0;
    scene_.grouping = static_cast<Grouping>(grouping);
    same_line_if_fits(px(90), px(14));
    toggle("Arrows", scene_.arrows);
    hint("From each host call to the work that it issued");
    same_line_if_fits(px(120), px(14));
    toggle("Critical path", scene_.critical_path);
    same_line_if_fits(px(40), px(14));
    if (button("Fit")) chart_.fit(scene_);
    hint(
        "Wheel or W and S zoom; right-drag or A and D pan; drag to measure; F fits the selection; comma and period "
        "step");
    same_line_if_fits(px(120));
    ImGui::SetNextItemWidth(std::min(px(200), ImGui::GetContentRegionAvail().x));
    if (ImGui::InputTextWithHint("##search", "Search names", &search_)) scene_.search(search_);
    mark_item("Search");
    if (ImGui::IsItemDeactivated() && ImGui::IsKeyPressed(ImGuiKey_Enter) && !search_.empty()) scene_.step_selection(1);
    if (!busy()) return;
    ImGui::SameLine();
    text("Working…", Tone::muted);
  }

  std::function<void()> wake_;
  TimelineSubject subject_;
  std::optional<record::KernelRequest> offered_;
  bool with_prediction_ = false;
  std::optional<TimelineJob> submitted_, answered_;
  std::optional<std::string> error_;

  std::vector<const Parameter*> featured_;
  Scene scene_;
  ChartView chart_;
  LaunchLinks links_;
  std::string search_;

  std::filesystem::path output_folder_ = ".";
  bool recording_ = false;
  std::optional<FrameRecorder> recorder_;
  std::string message_;
  /// Started by the first update.
  std::unique_ptr<TimelineWorker> worker_;
};

}  // namespace

std::unique_ptr<TimelinePanel> make_timeline_panel(std::function<void()> wake) {
  return std::make_unique<Panel>(std::move(wake));
}

}  // namespace warpscope::ui
