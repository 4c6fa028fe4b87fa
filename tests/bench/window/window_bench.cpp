// Times the real window, worked by xdotool on an Xvfb of its own (or on WARPSCOPE_TEST_DISPLAY).
//
//   window_bench [start] [edit] [course] [lessons] [drag] [drag-4k] [frames] [memory] [soak]      with no word, all of
//   them

#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <random>
#include <set>

#include "base/files.hpp"
#include "ui/support/display.hpp"
#include "ui/support/real_window.hpp"
#include "ui/support/windowless.hpp"

namespace warpscope::testing {
namespace {

using ui::Clock;

double ms_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

std::string spread(std::vector<double> times) {
  std::ranges::sort(times);
  return fmt::format("median {:6.2f}, 95th {:6.2f}", times[times.size() / 2], times[times.size() * 95 / 100]);
}

ui::Start lesson_with(const std::string& id, const lessons::Values& values) {
  ui::Start start = start_with_lesson(id);
  start.size = {1920, 1080};
  for (const auto& [name, value] : values) start.opening.setup.set(name, value);
  return start;
}

/// From a pointer event's arrival until the frame with the whole new result is drawn, and until it is presented.
void time_drag(const std::string& title, ui::Start start, const std::string& slider, float low, float high, int moves) {
  RealWindow window(std::move(start));
  ui::Session& session = window.session();
  window.hover(slider, {low, 0.5F});
  window.xdotool({"mousedown", "1"});
  window.rest();
  std::vector<double> drawn, presented, engine;
  constexpr int stops = 6;
  for (int move = 1; move <= moves + stops; ++move) {
    const ImVec2 at =
        window.point(slider, {std::lerp(low, high, static_cast<float>(move % stops) / (stops - 1)), 0.5F});
    const ui::Job before = session.result()->job;
    window.xdotool({"mousemove", std::to_string(std::lround(at.x)), std::to_string(std::lround(at.y))});
    const auto start_time = Clock::now();
    double drawn_ms = 0;
    window.app().on_frame = [&] {
      if (session.result()->job == before || session.result()->partial) return;
      glFinish();
      drawn_ms = ms_since(start_time);
    };
    while (drawn_ms == 0) {
      window.app().pump();
      if (ms_since(start_time) > 20'000) throw std::runtime_error("the slider gave no new result");
    }
    glFinish();
    if (move > stops) {  // The first round compiles, allocates and registers.
      drawn.push_back(drawn_ms);
      presented.push_back(ms_since(start_time));
      engine.push_back(session.result()->profile().analysis_ms);
    }
    window.app().on_frame = nullptr;
    while (window.app().owes_frames() || session.busy()) window.app().pump();
  }
  window.xdotool({"mouseup", "1"});
  fmt::print("{} [{}]\n  slider to pixels, ms: {};  presented: {};  engine alone: {}\n", title,
             ui::engine_status(session), spread(drawn), spread(presented), spread(engine));
}

ui::Start image_of(int width, int height) {
  return lesson_with("indexing-2d", {{"width", std::to_string(width)},
                                     {"height", std::to_string(height)},
                                     {"grid.x", "{ceil(width / block.x)}"},
                                     {"grid.y", "{ceil(height / block.y)}"}});
}

void time_image_drag(int width, int height, bool interop) {
  ui::Start start = image_of(width, height);
  start.options.engine.allow_interop = interop;
  time_drag(fmt::format("{}x{} output", width, height), std::move(start), "block x", 0.15F, 0.95F, 40);
}

void time_frames() {
  RealWindow window(lesson_with("bank-conflicts", {{"n", "4096"}, {"block.y", "32"}}));
  ui::Session& session = window.session();
  fmt::print("Frames at 1920x1080 with {:.0f} threads loaded [{}]\n", window.fact("threads"),
             ui::engine_status(session));
  ui::start_sweep(session, window.app().shell().stage().sweep);
  window.rest();
  for (const auto& [view, name] : magic_enum::enum_entries<ui::View>()) {
    session.setup.view = view;
    window.rest();
    std::vector<double> drawn, presented;
    for (int frame = 0; frame < 60; ++frame) {
      // Nothing may be served from the frame before.
      ui::Camera& camera = window.app().shell().stage().camera;
      camera.zoom = camera.wanted_zoom = std::pow(1.13, frame);
      session.step(1);
      const auto start_time = Clock::now();
      window.app().on_frame = [&] {
        glFinish();
        drawn.push_back(ms_since(start_time));
      };
      window.app().wake();
      window.app().pump();
      glFinish();
      presented.push_back(ms_since(start_time));
    }
    window.app().on_frame = nullptr;
    fmt::print("  {:10} drawn, ms: {};  presented: {}\n", name, spread(drawn), spread(presented));
  }
}

double resident_mib() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(getpagesize()) / (1 << 20);
}

void time_start() {
  const auto start_time = Clock::now();
  ui::App app(start_with_lesson("indexing-2d"));
  while (!app.pump() || !app.session().result() || app.session().result()->partial) {
    if (app.session().failure()) throw std::runtime_error(app.session().failure()->message);
  }
  glFinish();
  fmt::print("Start to the first lesson on screen: {:.0f} ms [{}] on {}\n", ms_since(start_time),
             ui::engine_status(app.session()), reinterpret_cast<const char*>(glGetString(GL_RENDERER)));
  while (app.pump() || app.session().busy()) {
  }
  const std::clock_t used = std::clock();
  const auto idle_start = Clock::now();
  while (ms_since(idle_start) < 2000) app.pump();
  fmt::print("Idle: {:.2f}% of a core; {:.0f} MiB resident\n",
             1e5 * static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC / ms_since(idle_start), resident_mib());
}

/// Edits the open lesson in ways that no cache has seen.
void time_edits(ui::Session& session, const std::function<void()>& await_first,
                const std::function<void()>& await_last) {
  const std::filesystem::path file = session.setup.source.file;
  std::vector<double> first, last;
  for (int edit = 0; edit < 3; ++edit) {
    std::string& text = session.setup.source.edits[file] = read_file(file, 1 << 20);
    text.insert(text.find(") {\n", text.find("__global__")) + 3,
                fmt::format("if (blockIdx.z == {}U) return;", std::random_device()() % 60'000 + 1));
    const auto start_time = Clock::now();
    await_first();
    first.push_back(ms_since(start_time));
    await_last();
    last.push_back(ms_since(start_time));
  }
  fmt::print("An edit of {} [{}], ms\n  to the first picture: {};  to the final one: {}\n", session.lesson()->id,
             ui::engine_status(session), spread(first), spread(last));
}

void time_edits_in_window(const char* id) {
  RealWindow window(start_with_lesson(id));
  ui::Session& session = window.session();
  const auto await_first = [&] {
    const auto before = session.result();
    window.app().wake();
    while (!window.app().pump() || session.result() == before)
      if (session.failure()) throw std::runtime_error(session.failure()->message);
    glFinish();
  };
  time_edits(session, await_first, [&] {
    while (session.busy()) window.app().pump();
  });
}

void await_result(ui::Session& session) {
  const auto before = session.result();
  for (session.update(); session.result() == before; session.update()) {
    if (session.failure()) throw std::runtime_error(session.failure()->message);
    session.worker().wait_if_quick(std::chrono::seconds(10));
  }
}

/// Without a window: until the result is there for OpenGL to draw.
void time_without_display() {
  const std::unique_ptr<render::Context> context = render::make_headless_context();
  for (const bool interop : {true, false}) {
    ui::Session session({.engine = {.allow_interop = interop}}, lessons::load_course(), context->share(), [] {});
    for (const auto& [width, height] : {std::pair(1920, 1080), {3840, 2160}}) {
      session.start(image_of(width, height).opening);
      session.settle();
      std::vector<double> times;
      for (int move = 0; move < 30; ++move) {
        const auto start_time = Clock::now();
        session.setup.set("block.x", std::to_string(8 + 8 * (move % 4)));
        do await_result(session);
        while (session.result()->partial);
        if (move > 5) times.push_back(ms_since(start_time));
        session.settle();
      }
      fmt::print("{}x{} output [{}]\n  slider to result, ms: {}\n", width, height, ui::engine_status(session),
                 spread(times));
    }
    if (!interop) continue;
    for (const char* id : {"indexing-2d", "matmul"}) {
      session.start(start_with_lesson(id).opening);
      session.settle();
      time_edits(session, [&] { await_result(session); }, [&] { session.settle(); });
    }
  }
}

/// What a slider costs where it changes no code: one more run of each lesson at its defaults.
void time_course() {
  RealWindow window(start_with_lesson("indexing-2d"));
  ui::Session& session = window.session();
  std::vector<double> times;
  std::pair<double, std::string> slowest;
  for (const lessons::Lesson& lesson : session.course().lessons) {
    if (lesson.setup.view == ui::View::timeline) continue;
    session.start(lessons::opening_of(lesson));
    session.settle();
    std::vector<double> runs;
    for (int run = 0; run < 3; ++run) {
      const auto start_time = Clock::now();
      session.rerun();
      session.settle();
      runs.push_back(ms_since(start_time));
    }
    std::ranges::sort(runs);
    times.push_back(runs[1]);
    slowest = std::max(slowest, {runs[1], lesson.id});
  }
  fmt::print("A new result for each of {} kernel lessons, ms: {}, slowest {:.2f} ({})\n", times.size(), spread(times),
             slowest.first, slowest.second);
}

/// A grid-stride loop keeps its buffer whatever the grid.
void measure_memory() {
  RealWindow window(start_with_lesson("grid-stride"));
  for (const char* blocks : {"4096", "40960"}) {
    window.session().setup.set("block.x", "256");
    window.session().setup.set("grid.x", blocks);
    window.rest();
    fmt::print("With {:.0f} threads on one buffer: {:.0f} MiB resident\n", window.fact("threads"), resident_mib());
  }
}

/// Every change of code is new to the compilers, so each loads another module on the GPU.
void soak() {
  Windowless window;
  ui::Session& session = window.session;
  window.open_source(R"(#define SALT 0
__global__ void fill(float* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x + SALT;
})",
                     {{"grid.x", "8"}, {"block.x", "256"}, {"out", "f32[{grid.x * 1024}]"}});
  const auto change = [&](const std::string& name, long value) {
    session.setup.set(name, std::to_string(value));
    for (session.update(); session.busy(); session.update()) usleep(100);
    if (session.failure()) throw std::runtime_error(session.failure()->message);
  };
  const long first_salt = std::time(nullptr) % 50'000 * 200;
  for (int move = 1; move <= 10'000; ++move) {
    move % 10 == 0 ? change("grid.x", 1 + move / 10 % 64) : change("block.x", 1 + move % 1024);
    if (move % 50 == 25) window.picture();
    if (move % 50 == 0) change("define.SALT", first_salt + move / 50);
    if (move % 1250 != 0) continue;
    std::size_t free = 0, total = 0;
    if (session.result()->analysis.ran_on_gpu) cudaMemGetInfo(&free, &total);
    fmt::print("After {} moves and {} compiles: {:.0f} MiB resident, {} MiB on the device [{}]\n", move, move / 50,
               resident_mib(), (total - free) >> 20, ui::engine_status(session));
  }
}

}  // namespace
}  // namespace warpscope::testing

int main(int argc, char** argv) try {
  using namespace warpscope::testing;
  setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::set<std::string> words(argv + 1, argv + argc);
  if (words != std::set<std::string>{"soak"} && !use_test_display()) {
    fmt::print("Without Xvfb and xdotool, drawing is left out.\n");
    time_without_display();
    return 0;
  }
  const auto wanted = [&](const char* word) { return words.empty() || words.contains(word); };
  if (wanted("start")) time_start();
  if (wanted("memory")) measure_memory();
  for (const char* id : {"indexing-2d", "matmul"})
    if (wanted("edit")) time_edits_in_window(id);
  if (wanted("course")) time_course();
  if (wanted("lessons")) {
    time_drag("indexing-2d", start_with_lesson("indexing-2d"), "grid x", 0.2F, 0.6F, 30);
    time_drag("divergence", start_with_lesson("divergence"), "group", 0.1F, 0.9F, 30);
    time_drag("bank-conflicts", start_with_lesson("bank-conflicts"), "block y", 0.1F, 0.9F, 30);
  }
  for (const bool interop : {true, false}) {
    if (wanted("drag")) time_image_drag(1920, 1080, interop);
    if (wanted("drag-4k")) time_image_drag(3840, 2160, interop);
  }
  if (wanted("frames")) time_frames();
  if (wanted("soak")) soak();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "window_bench: {}\n", error.what());
  return 1;
}
