#include "cli/window_commands.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <memory>

#include "base/interrupt.hpp"
#include "cli/launch_options.hpp"
#include "lessons/names.hpp"
#include "ui/shell/start.hpp"

namespace warpscope::cli {
namespace {

struct Options {
  std::string file, lesson, view, screenshot, size, theme;
  std::vector<std::string> settings, pins, lesson_folders;
  LaunchOptions launch;
  std::optional<float> scale;
  bool figure = false;
  bool run = false;
  std::uint32_t launch_number = 0;
  bool no_interop = false;
  bool json = false;

  lessons::Course course() const { return lessons::load_course({lesson_folders.begin(), lesson_folders.end()}); }
};

void apply(std::string_view option, const std::vector<std::string>& assignments, lessons::Setup& setup) {
  for (const std::string& assignment : assignments) {
    const auto [name, value] = split_assignment(option, assignment);
    setup.set(name, value);
  }
}

lessons::Opening opening_for(const Options& options, const lessons::Course& course) {
  const auto view =
      options.view.empty() ? std::nullopt : std::optional(lessons::named<lessons::View>("view", options.view));
  lessons::Opening opening =
      !options.file.empty()
          ? lessons::opening_of(options.file, course)
          : lessons::opening_of(options.lesson.empty()
                                    ? lessons::first_lesson_for(view.value_or(lessons::View::grid), course)
                                    : course.at(options.lesson));
  lessons::Setup& setup = opening.setup;
  setup.view = view.value_or(setup.view);
  setup.adopt(options.launch.request(setup.source.file));
  apply("--set", options.settings, setup);
  return opening;
}

int show(const Options& options) {
  const Interrupt interrupt;
  ui::Start start{.options = {.engine = {options.launch.engine(), options.launch.gpu_ordinal(), !options.no_interop},
                              .remember = options.screenshot.empty()},
                  .course = options.course(),
                  .runs_program = options.run,
                  .file = options.file,
                  .scale = options.scale};
  start.opening = opening_for(options, start.course);
  if (!options.pins.empty()) apply("--pin", options.pins, start.pinned.emplace(start.opening.setup));
  if (!options.theme.empty()) start.theme = lessons::named<ui::Theme>("theme", options.theme);
  if (!options.size.empty()) start.size = render::parse_size(options.size);
  if (options.screenshot.empty()) {
    ui::run_window(std::move(start), interrupt.token());
    return static_cast<int>(ExitStatus::done);
  }
  const bool has_errors = ui::save_screenshot(
      std::move(start), {options.screenshot, options.figure, options.launch_number}, interrupt.token());
  if (has_errors) fmt::print(stderr, "warpscope: the kernel has an error finding; `warpscope analyze` describes it\n");
  return static_cast<int>(has_errors ? ExitStatus::kernel_error : ExitStatus::done);
}

int list_lessons(const Options& options) {
  const lessons::Course course = options.course();
  for (const std::string& problem : course.problems) fmt::print(stderr, "warpscope: {}\n", problem);
  auto list = nlohmann::ordered_json::array();
  std::string_view chapter;
  for (const lessons::Lesson& lesson : course.lessons) {
    list.push_back({{"id", lesson.id},
                    {"title", lesson.title},
                    {"view", magic_enum::enum_name(lesson.setup.view)},
                    {"chapter", lesson.chapter}});
    if (options.json) continue;
    if (std::exchange(chapter, lesson.chapter) != lesson.chapter) fmt::print("{}\n", lesson.chapter);
    fmt::print("  {:26} {}\n", lesson.id, lesson.title);
  }
  if (options.json) fmt::print("{}\n", list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  return static_cast<int>(ExitStatus::done);
}

}  // namespace

void add_window_commands(CLI::App& app, Action& action) {
  const auto options = std::make_shared<Options>();
  const auto add_folders = [&](CLI::App& to) {
    to.add_option("--lessons", options->lesson_folders, "A folder of your own lessons")
        ->type_name("DIR")
        ->allow_extra_args(false);
  };
  CLI::Option* file = app.add_option("FILE", options->file, "A source file, a trace, a lesson or a saved setup");
  app.add_option("--lesson", options->lesson, "A lesson to open (see `lessons`)")->type_name("ID")->excludes(file);
  add_folders(app);
  app.add_option("--set", options->settings,
                 "Move a control: block.x=32, an argument, a lesson's constant, color=warp, streams=4")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--pin", options->pins, "Compare with the launch that has this value instead")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--view", options->view, "grid, divergence, banks, memory, occupancy, timeline, sweep or launches")
      ->type_name("NAME");
  CLI::Option* run =
      app.add_flag("--run", options->run, "Run the file as a whole program, host code too, and show its timeline");
  CLI::Option* screenshot = app.add_option("--screenshot", options->screenshot,
                                           "Save a picture instead of opening a window; needs no display")
                                ->type_name("OUT.png");
  app.add_flag("--figure", options->figure, "Save the view alone, without the window's controls")->needs(screenshot);
  app.add_option("--launch", options->launch_number, "Show the program's Nth launch in place of its timeline")
      ->type_name("N")
      ->check(CLI::PositiveNumber)
      ->needs(run, screenshot);
  app.add_option("--size", options->size, "The size of the picture or the window")->type_name("WxH");
  app.add_option("--scale", options->scale, "The size of text and lines: 2 for 200%")->check(CLI::Range(0.5, 8.0));
  app.add_option("--theme", options->theme, "dark or light")->type_name("NAME");
  app.add_flag("--no-interop", options->no_interop,
               "Copy the GPU's picture through the host, as where interop is impossible");
  options->launch.add_to(app);
  action = [options] { return show(*options); };

  CLI::App* list = app.add_subcommand("lessons", "List the lessons");
  list->add_flag("--json", options->json, "Print JSON");
  add_folders(*list);
  list->callback([options, &action] { action = [options] { return list_lessons(*options); }; });
}

}  // namespace warpscope::cli
