#include "cli/timeline_commands.hpp"

#include <fmt/ranges.h>
#include <unistd.h>
#include <CLI/CLI.hpp>

#include "base/counted.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "cli/launch_options.hpp"
#include "cli/timeline_report.hpp"
#include "record/calibrate.hpp"
#include "record/open_kernel.hpp"
#include "record/user_program.hpp"
#include "render/image.hpp"
#include "timeline/experiment.hpp"
#include "timeline/text.hpp"
#include "timeline/timing.hpp"
#include "timeline/trace_file.hpp"
#include "ui/timeline/animation.hpp"
#include "ui/timeline/paint.hpp"
#include "ui/timeline/timeline_worker.hpp"

namespace warpscope::cli {
namespace fs = std::filesystem;
namespace {

using namespace timeline;

constexpr int done = static_cast<int>(ExitStatus::done);

/// Makes `run` the action when `command` is chosen. The options live as long as the app.
template <typename Options>
Options& add_action(CLI::App& command, Action& action, int (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  command.callback([&action, options, run] { action = [options, run] { return run(*options); }; });
  return *options;
}

void refuse_to_replace(const fs::path& input, const fs::path& output) {
  if (std::error_code missing; equivalent(input, output, missing))
    throw InputError("-o names {}, which is the input; give it another name", output.string());
}

/// What `streams` and `explain` make of a timeline.
struct ReportOptions {
  fs::path output, screenshot;
  std::string size = "1280x720", theme = "light", rows = "stream", what_if;
  std::vector<double> range_ms;
  bool json = false, arrows = false, critical_path = false;

  void add_to(CLI::App& command) {
    command.add_option("-o,--output", output, "Save the trace; Perfetto opens the JSON")
        ->type_name("TRACE.json|.json.gz|.csv");
    command.add_flag("--json", json, "Print the report as JSON");
    const auto figure = [](CLI::Option* option, const char* type) {
      return option->group("FIGURE")->option_text(type);
    };
    figure(command.add_option("--screenshot", screenshot, "Save the timeline as a figure"), "OUT.png|OUT.svg");
    figure(command.add_option("--size", size, "Its size (default 1280x720)"), "WxH");
    figure(command.add_option("--theme", theme, "Its colours (default light)"), "light|dark")
        ->check(CLI::IsMember({"light", "dark"}));
    figure(command.add_option("--rows", rows, "Its rows (default stream)"), "stream|engine")
        ->check(CLI::IsMember({"stream", "engine"}));
    figure(command.add_option("--what-if", what_if, "Highlight a cause, and add the timeline without it"), "CAUSE");
    figure(command.add_option("--range", range_ms, "Show only this stretch, in ms"), "FROM,TO")
        ->delimiter(',')
        ->expected(2);
    command.add_flag("--arrows", arrows, "Join calls to their work")->group("FIGURE");
    command.add_flag("--critical-path", critical_path, "Outline the critical path")->group("FIGURE");
  }

  Reason cause() const {
    const Reason kind = from_dashed_name<Reason>(what_if).value_or(Reason::nothing);
    if (!what_if.empty() && kind >= Reason::unexplained)
      throw InputError("--what-if takes a cause that the report names, such as host-sync, not \"{}\"", what_if);
    return kind;
  }

  ui::PictureStyle style() const { return {render::parse_size(size), *from_dashed_name<ui::Theme>(theme)}; }

  Scene scene(std::vector<std::shared_ptr<const Sheet>> sheets) const {
    Scene result{.sheets = std::move(sheets),
                 .grouping = *from_dashed_name<Grouping>(rows),
                 .cause = cause(),
                 .critical_path = critical_path,
                 .arrows = arrows};
    if (range_ms.empty()) return result;
    if (!(range_ms[1] - range_ms[0] >= 1e-4 && range_ms[0] > -1e9 && range_ms[1] < 1e9))
      throw InputError("--range needs two times in ms, the second later than the first");
    result.window = {range_ms[0] * 1e6, range_ms[1] * 1e6};
    return result;
  }

  int report(const Scene& shown) const {
    const Sheet& sheet = *shown.sheets.front();
    if (!output.empty()) write_trace(sheet.trace, output);
    if (!what_if.empty() && sheet.find_cause(cause()) == nullptr)
      throw InputError("there is no what-if to show: {} is not among this timeline's causes", what_if);
    if (!screenshot.empty()) ui::save_figure(shown, screenshot, style());
    fmt::print("{}",
               json ? timeline_json(sheet.trace, sheet.explanation) : timeline_text(sheet.trace, sheet.explanation));
    return done;
  }
};

struct StreamsOptions {
  std::map<std::string, std::string> settings;
  std::string predict, sweep, file;
  LaunchOptions launch;
  bool cuda_events = false, with_prediction = false;
  ReportOptions report;
};

/// A frame for each value of one setting, all on one axis.
int run_sweep(const StreamsOptions& options, ui::TimelineJob job, ui::TimelineMaker& maker,
              const std::stop_token& stop) {
  const ReportOptions& report = options.report;
  if (report.screenshot.empty() || report.json || !report.output.empty())
    throw InputError(
        "--sweep makes only pictures: give it --screenshot OUT.gif, OUT.png or OUT.svg, without --json or -o");
  const auto [name, values] = split_assignment("--sweep", options.sweep);
  std::vector<Scene> scenes;
  Window axis;
  for (const std::string_view value : split(values, ',')) {
    set_parameter(job.subject.run.experiment, name, value);
    const Scene& scene = scenes.emplace_back(report.scene(maker.make(job, stop)));
    axis = {std::min(axis.from_ns, scene.whole().from_ns), std::max(axis.to_ns, scene.whole().to_ns)};
    fmt::print("{}={}: {}\n", name, value, scene.sheets[0]->explanation.summary);
  }
  const fs::path& file = report.screenshot;
  const std::string extension = file.extension();
  ui::Animation animation(report.style().size);
  for (Scene& scene : scenes) {
    if (!scene.window) scene.window = axis;
    if (lower_case(extension) == ".gif") {
      animation.add(ui::render_figure(scene, report.style()));
    } else {
      ui::save_figure(
          scene,
          render::unused_path(file.parent_path(), file.stem().string(), extension.substr(extension.empty() ? 0 : 1)),
          report.style());
    }
  }
  if (lower_case(extension) == ".gif") write_file_atomically(file, animation.bytes());
  return done;
}

int run_streams(const StreamsOptions& options) {
  const Interrupt interrupt;
  ui::TimelineJob job{ui::TimelineSubject{.run = {.predict = options.predict, .cuda_events = options.cuda_events}},
                      options.report.cause(), options.with_prediction};
  if (options.launch.engine() == EngineChoice::cpu && options.predict.empty()) job.subject.run.predict = default_timing;
  for (const auto& [name, value] : options.settings) set_parameter(job.subject.run.experiment, name, value);
  if (!options.file.empty()) {
    refuse_to_replace(options.file, options.report.output);
    const AnalysisRequest kernel = options.launch.request(options.file);
    job.subject.run.kernel = {kernel.source, kernel.launch};
    job.subject.run.experiment.work = Experiment::Kernel::open_kernel;
  }
  ui::TimelineMaker maker;
  return options.sweep.empty() ? options.report.report(options.report.scene(maker.make(job, interrupt.token())))
                               : run_sweep(options, job, maker, interrupt.token());
}

void add_streams(CLI::App& app, Action& action) {
  CLI::App& command =
      *app.add_subcommand("streams", "Run a stream experiment on the GPU, or predict it where there is none");
  StreamsOptions& options = add_action(command, action, run_streams);
  for (const Parameter& parameter : parameters())
    command
        .add_option_function<std::string>(
            "--" + parameter.name, [&](const std::string& value) { options.settings[parameter.name] = value; },
            fmt::format("{} (default {})", parameter.help, parameter.text({})))
        ->type_name(parameter.choices.empty() ? "N" : fmt::format("{}", fmt::join(parameter.choices, "|")));
  command.add_option("--predict", options.predict, "Predict for this timing profile (h100, or a .toml file)")
      ->type_name("DEVICE");
  command.add_option("FILE", options.file, "Source whose kernel runs in each chunk, launched as for `analyze`");
  options.launch.add_to(command);
  command.add_flag("--cuda-events", options.cuda_events, "Time with CUDA events, leaving CUPTI to another profiler");
  options.report.add_to(command);
  command.add_flag("--with-prediction", options.with_prediction, "Add the prediction below what was measured")
      ->group("FIGURE");
  command.add_option("--sweep", options.sweep, "A numbered frame for each value; --screenshot OUT.gif joins them")
      ->group("FIGURE")
      ->type_name("NAME=A,B,...");
  command.footer("Example: warpscope streams --streams 4 --host-memory pageable --screenshot pageable.svg");
}

struct ExplainOptions {
  fs::path file;
  ReportOptions report;
};

int run_explain(const ExplainOptions& options) {
  if (options.file.empty()) throw InputError("explain needs the name of a trace");
  refuse_to_replace(options.file, options.report.output);
  return options.report.report(options.report.scene(
      ui::TimelineMaker().make({ui::TimelineSubject{.file = options.file}, options.report.cause()})));
}

void add_explain(CLI::App& app, Action& action) {
  CLI::App& command = *app.add_subcommand("explain", "Say why the work in a trace did not overlap, and what that cost");
  ExplainOptions& options = add_action(command, action, run_explain);
  command.add_option("TRACE", options.file, "Ours, the PyTorch profiler's, or an Nsight Systems SQLite export")
      ->required();
  options.report.add_to(command);
  command.footer("Example: warpscope explain trace.json.gz --what-if pageable-memory --screenshot fix.png");
}

struct RecordOptions {
  fs::path output;
  std::vector<std::string> command;
  LaunchOptions target;
  std::uint32_t devices = 1;
};

int run_record(const RecordOptions& options) {
  const fs::path program = options.command.front();
  const auto choose_output = [&] {
    return options.output.empty() ? render::unused_path(".", program.stem().string() + "-trace", "json")
                                  : options.output;
  };
  fs::path output = choose_output();
  refuse_to_replace(program, output);
  // A long run must not be lost to a misspelt folder.
  if (fs::is_directory(output) ||
      (!fs::is_other(output) && access(fs::absolute(output).parent_path().c_str(), W_OK) != 0))
    throw InputError("cannot write {}: it needs a file name in a folder that exists and is writable", output.string());

  const AnalysisRequest wanted = options.target.request(program);
  std::optional<record::UserProgram> built;
  {
    const Interrupt interrupt;
    built.emplace(record::ProgramRequest{wanted.source, options.target.engine(), options.target.gpu_ordinal(),
                                         wanted.device, options.devices},
                  interrupt.token());
  }
  const auto [trace, status, findings] =
      built->run({.arguments = {options.command.begin() + 1, options.command.end()}});
  for (const auto& [kind, severity, file, line, message] : findings)
    fmt::print(stderr, "warpscope: {}{} [{}]: {}\n", line != 0 ? fmt::format("{}:{}: ", file.string(), line) : "",
               severity == Severity::error ? "error" : "advice", kind, message);
  output = choose_output();  // Another run may have taken the name meanwhile.
  write_trace(trace, output);
  std::vector<std::string> lines = trace.notes;
  if (trace.dropped_records > 0)
    lines.push_back(counted(trace.dropped_records, "record was", "records were") + " dropped or unfinished.");
  if (trace.operations.empty() && built->uses_gpu() && gpu::survey().gpus.empty())
    lines.push_back(fmt::format("No GPU work could run here: {}. Give the program's .cu file to run it without a GPU.",
                                gpu::survey().problem));
  lines.push_back(fmt::format("Recorded {} in {}", counted(count_gpu_operations(trace), "operation"), output.string()));
  for (const std::string& line : lines) fmt::print(stderr, "warpscope: {}\n", line);
  return status;
}

void add_record(CLI::App& app, Action& action) {
  CLI::App& command =
      *app.add_subcommand("record", "Run a program and save its timeline; its output and status pass through");
  RecordOptions& options = add_action(command, action, run_record);
  command.add_option("-o,--output", options.output, "The trace to write; by default PROGRAM-trace-001.json");
  options.target.add_compile_options(command);
  options.target.add_engine_options(command);
  command.add_option("--devices", options.devices, "How many devices the program sees, on the CPU engine")
      ->type_name("COUNT");
  // CLI11 hands what follows `--` to the parent command unless a positional still expects more.
  command.add_option("PROGRAM", options.command, "A program or a .cu file, then -- and its arguments")
      ->required()
      ->expected(1 << 20, -1)
      ->take_all()
      ->option_text("[-- ARGS]");
  command.usage("warpscope record [OPTIONS] PROGRAM|FILE.cu [-- ARGS]");
  command.footer(
      "Examples:\n  warpscope record homework.cu -- 1024\n  warpscope record -o train.json python3 -- train.py "
      "--epochs 1");
}

int run_calibrate(const fs::path& output) {
  const gpu::Survey& survey = gpu::survey();
  if (survey.gpus.empty()) throw InputError("calibrating needs a GPU: {}", survey.problem);
  record::PlanRunner runner(survey.gpus);
  const TimingProfile profile = record::calibrate(runner);
  std::string id;
  for (const unsigned char letter : profile.device.name) id += std::isalnum(letter) != 0 ? std::tolower(letter) : '-';
  const fs::path path = output.empty() ? user_timing_path(id) : output;
  if (output.empty()) fs::create_directories(path.parent_path());
  write_file_atomically(path, to_toml(profile));
  fmt::print("Saved the timing profile of the {} as {}\nPredict with it: warpscope streams --predict {}\n",
             profile.device.name, path.string(), output.empty() ? id : output.string());
  return done;
}

}  // namespace

void add_timeline_commands(CLI::App& app, Action& action) {
  add_streams(app, action);
  add_explain(app, action);
  add_record(app, action);
  CLI::App& child = *app.add_subcommand(record::child_command)->group("");
  child.add_option("FOLDER", add_action<fs::path>(child, action, [](const fs::path& folder) {
                     record::run_as_child(folder);
                     return done;
                   }));
  CLI::App& calibrate =
      *app.add_subcommand("calibrate", "Measure this machine's GPU and save a profile for predictions");
  calibrate.add_option("-o,--output", add_action(calibrate, action, run_calibrate),
                       "A .toml file; by default among your settings");
}

}  // namespace warpscope::cli
