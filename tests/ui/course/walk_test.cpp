// Takes every shipped lesson as a learner would. WARPSCOPE_LESSONS=id,id narrows it while one is being written.

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>
#include <utility>

#include "analysis/names.hpp"
#include "analysis/values.hpp"
#include "analyzer/feedback.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "gpu/devices.hpp"
#include "lessons/formula.hpp"
#include "support/analyze.hpp"
#include "ui/course/references.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/shell/shell.hpp"

namespace warpscope::testing {
namespace {

using lessons::Lesson;
using lessons::Setup;

Numbers numbers_in(ElementType type, std::span<const std::byte> bytes) {
  Numbers numbers;
  for (std::size_t at = 0; at < bytes.size(); at += size_of(type))
    numbers.push_back(element_as_double(type, bytes.subspan(at)));
  return numbers;
}

enum class Kind { kernel, experiment, program };

Kind kind_of(const Lesson& lesson) {
  if (lesson.setup.program.shown) return Kind::program;
  return lesson.setup.source.file.empty() ? Kind::experiment : Kind::kernel;
}

class Walker {
 public:
  explicit Walker(EngineChoice engine)
      : session_({.engine = {.engine = engine}}, lessons::load_course(), context_->share(), [] {}), analyzer_(engine) {}

  /// Returns how many lessons it took.
  int walk(Kind kind) {
    EXPECT_THAT(session_.course().problems, ::testing::IsEmpty());
    const char* only = std::getenv("WARPSCOPE_LESSONS");
    int walked = 0;
    for (const Lesson& lesson : session_.course().lessons) {
      if (lesson.file.parent_path() != data_dir() / "assets/lessons") continue;
      if (kind_of(lesson) != kind) continue;
      ++walked;
      if (only != nullptr && std::ranges::count(split(only, ','), lesson.id) == 0) continue;
      SCOPED_TRACE(lesson.id);
      EXPECT_NO_THROW(take(lesson));
    }
    return walked;
  }

 private:
  void take(const Lesson& lesson) {
    ASSERT_TRUE(lesson.goal);
    EXPECT_THAT(lesson.things_to_try.size(), ::testing::AllOf(::testing::Ge(2), ::testing::Le(3)));
    EXPECT_TRUE(exists(lesson.thumbnail()));
    findings_.clear();

    run(lesson, lesson.setup);
    const lessons::Facts start = start_of(lesson);
    EXPECT_EQ(session_.goal_reached(), false) << explained(lesson.goal->check, start);
    expect_picture();
    note_findings();
    for (const lessons::Control& control : lesson.controls)
      EXPECT_TRUE(session_.setup.get(control.name)) << "there is nothing called " << control.name;
    EXPECT_LE(session_.fact("instructions").value_or(0), 1e6);

    run(lesson, lessons::solved(lesson));
    EXPECT_EQ(session_.goal_reached(), true) << explained(lesson.goal->check, start);
    EXPECT_TRUE(session_.progress().has(lesson.id));
    note_findings();
    // On a GPU, what else a racing or stopped kernel shows depends on which warps came first.
    const auto is_chancy = [](const std::string& kind) { return kind == "race" || kind == "assert"; };
    const auto chancy = std::ranges::find_if(lesson.findings, is_chancy);
    const std::set<std::string> meant(lesson.findings.begin(), lesson.findings.end());
    if (analyzer_.uses_gpu() && chancy != lesson.findings.end())
      EXPECT_THAT(findings_, ::testing::Contains(*chancy));
    else
      EXPECT_EQ(findings_, meant);
    if (const auto& result = session_.result()) {
      EXPECT_FALSE(result->has_errors());
      expect_right_output();
    }

    for (const lessons::Claim& claim : lesson.claims) check(lesson, claim, start);
    if (kind_of(lesson) == Kind::experiment || (kind_of(lesson) == Kind::program && analyzer_.uses_gpu())) return;
    for (const lessons::Control& control : lesson.controls) try_ends(lesson, control);
  }

  /// A control may lead past the device's limits, which some lessons ask for, but to no other failure.
  void try_ends(const Lesson& lesson, const lessons::Control& control) {
    const std::vector ends{lessons::format_number(control.min), lessons::format_number(control.max)};
    for (const std::string& value : control.choices.empty() ? ends : control.choices) {
      SCOPED_TRACE(fmt::format("with {} = {}", control.name, value));
      Setup setup = lesson.setup;
      setup.set(control.name, value);
      if (setup == lesson.setup) continue;
      try {
        run(lesson, setup);
      } catch (const std::runtime_error& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("the limit on the"));
      }
    }
  }

  void check(const Lesson& lesson, const lessons::Claim& claim, lessons::Facts start) {
    SCOPED_TRACE(fmt::format("with {}", claim.changes));
    if (claim.needs_gpu && !analyzer_.uses_gpu()) return;
    Setup setup = lesson.setup;
    // A measurement is compared with a measurement, also where the lesson starts on the CPU.
    if (claim.needs_gpu && std::exchange(setup.program.on_cpu, false)) {
      run(lesson, setup);
      start = start_of(lesson);
    }
    run(lesson, lessons::changed(setup, claim.changes, claim.replacements));
    if (claim.needs_gpu) fmt::print("{}: {}\n", lesson.id, explained(claim.check, start));
    EXPECT_NE(lessons::evaluate(claim.check, lookup(start)), 0) << explained(claim.check, start);
    const auto& result = session_.result();
    if (result && !result->has_errors() && result->facts.at("unwritten") == 0) expect_right_output();
  }

  /// Also checks that the lesson's words can be filled in. Throws.
  void run(const Lesson& lesson, const Setup& setup) {
    session_.start({setup, lesson});
    session_.settle();
    if (kind_of(lesson) == Kind::program) run_program(lesson);
    if (session_.failure()) throw std::runtime_error(session_.failure()->message);
    if (const auto error = session_.timeline().error()) throw std::runtime_error(*error);
    if (kind_of(lesson) == Kind::experiment) {
      const bool has_gpus = session_.fact("devices") <= static_cast<double>(gpu::survey().gpus.size());
      EXPECT_EQ(session_.fact("measured") == 1, has_gpus);
    }
    const std::string words = lessons::fill_in(
        fmt::format("{} {} {}", lesson.text, lesson.goal->text, fmt::join(lesson.things_to_try, " ")), lookup({}));
    EXPECT_THAT(words, ::testing::Not(::testing::ContainsRegex(" -?(nan|inf)[ .,%]")));
  }

  void run_program(const Lesson& lesson) {
    EXPECT_EQ(session_.fact("ran"), 0) << "opening a lesson ran its host code";
    EXPECT_EQ(session_.fact("output_lines"), 0);
    lessons::fill_in(lesson.text + lesson.goal->text, lookup({}));
    session_.run_program();
    session_.settle();
    if (const auto& failure = session_.program().failure()) throw std::runtime_error(failure->message);
    const bool on_gpu = analyzer_.uses_gpu() && !session_.setup.program.on_cpu;
    EXPECT_EQ(session_.fact("on_gpu") == 1, on_gpu);
    EXPECT_EQ(session_.fact("measured") == 1, on_gpu);
    // The CPU runtime finds these first, on every machine. On a GPU they are faults, which can freeze the screen.
    const bool may_reach_gpu = !lesson.setup.program.on_cpu ||
                               std::ranges::count(lesson.controls, "program.on_cpu", &lessons::Control::name) > 0;
    for (const char* fault : {"out_of_bounds", "misaligned", "assert", "step_limit", "barrier_divergence"})
      EXPECT_FALSE(may_reach_gpu && session_.fact(fault) > 0) << fault << " needs on_cpu = true";
    lessons::fill_in(lesson.after_run, lookup({}));
  }

  /// Those of the run in hand that the lesson's claims compare with.
  lessons::Facts start_of(const Lesson& lesson) const {
    lessons::Facts start;
    for (const lessons::Claim& claim : lesson.claims) {
      lessons::evaluate(claim.check, [&](const std::string& name) {
        if (name.starts_with("start.")) start[name] = session_.fact(name.substr(name.find('.') + 1)).value();
        return 1.0;
      });
    }
    return start;
  }

  lessons::Lookup lookup(const lessons::Facts& start) const {
    return
        [this, start](const std::string& name) { return start.contains(name) ? start.at(name) : session_.fact(name); };
  }

  /// A formula with the values of its names.
  std::string explained(const std::string& formula, const lessons::Facts& start) const {
    std::map<std::string, double> used;
    lessons::evaluate(formula, [&](const std::string& name) {
      const std::optional<double> value = lookup(start)(name);
      if (value) used[name] = *value;
      return value;
    });
    return fmt::format("{} where {}", formula, used);
  }

  void note_findings() {
    for (const record::ProgramFinding& finding : session_.program().findings()) findings_.insert(finding.kind);
    if (!session_.result()) return;
    for (const Finding& finding : session_.result()->profile().findings) findings_.insert(dashed_name(finding.kind));
  }

  void expect_picture() {
    ui::Settings settings;
    ui::Shell shell(session_, settings);
    const render::Image image = ui::render_picture({.size = {640, 360}}, [&] { shell.draw(); });
    // The stage has a view's colours, not just grey text on a panel.
    int colourful = 0;
    for (int y = 45; y < 215; ++y) {
      for (int x = 160; x < 630; ++x) {
        const std::uint32_t pixel = image.at(x, y);
        const auto [low, high] = std::minmax({pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255});
        colourful += high - low > 48 ? 1 : 0;
      }
    }
    EXPECT_GT(colourful, 200);
  }

  void expect_right_output() {
    const Reference& reference = references().at(session_.setup.source.file.stem().string());
    AnalysisRequest request = session_.setup.request();
    request.want_listing = false;
    const auto launches = session_.setup.launches();
    request.contents = Feedback().after(launches - 1, session_.setup.feedback, request, analyzer_);
    const Analysis analysis = analyzer_.analyze(request);
    Inputs inputs{session_.setup};
    Numbers output;
    for (std::uint32_t number = 0; number < analysis.launch.buffers.size(); ++number) {
      const Buffer& buffer = analysis.launch.buffers[number];
      inputs.buffers[buffer.name] = numbers_in(buffer.type, *buffer.contents);
      if (buffer.name != reference.buffer) continue;
      Bytes bytes(buffer.contents->size());
      analyzer_.engine().read(number, 0, bytes);
      output = numbers_in(buffer.type, bytes);
    }
    ASSERT_FALSE(output.empty());
    int wrong = 0;
    std::string first;
    for (int i = 0; i < std::ssize(output); ++i) {
      const double expected = reference.element(inputs, i);
      if (std::isnan(expected) || std::abs(output[i] - expected) <= reference.tolerance) continue;
      if (wrong++ == 0) first = fmt::format("{}[{}] is {}, not {}", reference.buffer, i, output[i], expected);
    }
    EXPECT_LE(wrong, reference.outliers * static_cast<double>(output.size())) << first;
  }

  std::unique_ptr<render::Context> context_ = render::make_headless_context();
  ui::Session session_;
  Analyzer analyzer_;
  std::set<std::string> findings_;
};

class Walk : public OnEngine {};
WARPSCOPE_ON_BOTH_ENGINES(Walk);

TEST_P(Walk, KernelLessons) { EXPECT_GE(Walker(GetParam()).walk(Kind::kernel), 30); }
TEST_P(Walk, ProgramLessons) { EXPECT_GE(Walker(GetParam()).walk(Kind::program), 8); }

// Times are measured where there is a GPU, and else predicted.
TEST(Course, StreamLessons) { EXPECT_GE(Walker(EngineChoice::automatic).walk(Kind::experiment), 10); }

}  // namespace
}  // namespace warpscope::testing
