#include "lessons/lesson.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "lessons/toml_reader.hpp"

namespace warpscope::lessons {
namespace {

Control read_control(const toml::table& table) {
  allow_only(table, {"name", "label", "min", "max", "step", "log", "play", "choices", "labels"});
  Control control{.name = text_of(table.get("name")),
                  .label = text_of(table.get("label")),
                  .min = number_of(table.get("min"), 0),
                  .max = number_of(table.get("max"), 1),
                  .step = number_of(table.get("step"), 1),
                  .logarithmic = number_of(table.get("log"), 0) != 0,
                  .plays = number_of(table.get("play"), 0) != 0,
                  .choices = texts_of(table.get("choices")),
                  .labels = texts_of(table.get("labels"))};
  if (control.name.empty()) refuse(table, "a control needs a name");
  if (control.min >= control.max || control.step < 0) refuse(table, "a control needs min < max and step >= 0");
  if (control.plays && control.step == 0) refuse(table, "a control that plays needs a step");
  if (control.labels.empty()) control.labels = control.choices;
  if (control.labels.size() != control.choices.size()) refuse(table, "a control needs one label for each choice");
  if (control.label.empty()) {
    control.label = control.name;
    std::ranges::replace(control.label, '.', ' ');
  }
  return control;
}

Replacements read_replacements(const toml::table& table) {
  Replacements replacements;
  for (const toml::node& node : array_of(table.get("replace"))) {
    const std::vector<std::string> pair = texts_of(&node);
    if (pair.size() != 2) refuse(node, R"(a replacement is ["old text", "new text"])");
    replacements.emplace_back(pair[0], pair[1]);
  }
  return replacements;
}

Goal read_goal(const toml::table& table) {
  allow_only(table, {"text", "check", "solution", "replace"});
  Goal goal{text_of(table.get("text")), text_of(table.get("check")), values_of(table.get("solution")),
            read_replacements(table)};
  if (goal.text.empty() || goal.check.empty()) refuse(table, "a goal needs a text and a check");
  return goal;
}

void read_checks(const toml::table& table, Lesson& lesson) {
  allow_only(table, {"findings", "claims", "measured_claims"});
  lesson.findings = texts_of(table.get("findings"));
  for (const bool measured : {false, true}) {
    for (const toml::node& node : array_of(table.get(measured ? "measured_claims" : "claims"))) {
      const toml::table& claim = table_of(&node);
      allow_only(claim, {"set", "replace", "check"});
      if (!claim.contains("check")) refuse(claim, "a claim needs a check");
      lesson.claims.push_back(
          {values_of(claim.get("set")), read_replacements(claim), text_of(claim.get("check")), measured});
    }
  }
}

void add_folder(const std::filesystem::path& folder, Course& course) {
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.path().extension() != ".toml" || entry.path().filename().string().starts_with('.')) continue;
    try {
      Lesson lesson = load_lesson(entry.path());
      std::erase_if(course.lessons, [&](const Lesson& earlier) { return earlier.id == lesson.id; });
      course.lessons.push_back(std::move(lesson));
    } catch (const InputError& error) {
      course.problems.emplace_back(error.what());
    }
  }
}

}  // namespace

Lesson load_lesson(const std::filesystem::path& file) {
  constexpr double last = 1e6;
  const toml::table root = read_toml(file);
  Lesson lesson{
      .id = file.stem().string(),
      .file = absolute(file),
      .title = text_of(root.get("title")),
      .chapter = root.contains("chapter") ? text_of(root.get("chapter")) : "More lessons",
      .order = number_of(root.get("order"), last),
      .text = std::string(trim(text_of(root.get("text")))),
      .after_run = std::string(trim(text_of(root.get("after_run")))),
      .things_to_try = texts_of(root.get("try")),
      .setup = read_setup(root, absolute(file).parent_path(),
                          {"title", "chapter", "order", "text", "after_run", "try", "goal", "controls", "checks"})};
  if (lesson.title.empty()) refuse(root, "a lesson needs a title");
  if (lesson.setup.source.file.empty() && lesson.setup.view != View::timeline) {
    refuse(root, R"(a lesson needs a source, or view = "timeline")");
  }
  lesson.setup.lesson = lesson.id;
  for (const toml::node& node : array_of(root.get("controls")))
    lesson.controls.push_back(read_control(table_of(&node)));
  if (root.contains("goal")) lesson.goal = read_goal(table_of(root.get("goal")));
  read_checks(table_of(root.get("checks")), lesson);
  return lesson;
}

bool is_lesson_file(const std::filesystem::path& file) { return read_toml(file).contains("title"); }

const Lesson* Course::find(std::string_view id) const {
  const auto found = std::ranges::find(lessons, id, &Lesson::id);
  return found != lessons.end() ? &*found : nullptr;
}

const Lesson& Course::at(std::string_view id) const {
  if (const Lesson* lesson = find(id)) return *lesson;
  for (const std::string& problem : problems) {
    if (problem.find(fmt::format("/{}.toml", id)) != std::string::npos) throw InputError("{}", problem);
  }
  throw InputError("there is no lesson '{}'; choose from {}", id,
                   fmt::join(lessons | std::views::transform(&Lesson::id), ", "));
}

const Lesson* Course::after(std::string_view id) const {
  const Lesson* lesson = find(id);
  return lesson != nullptr && lesson != &lessons.back() ? std::next(lesson) : nullptr;
}

std::vector<const Lesson*> Course::search(std::string_view query) const {
  const std::string wanted = lower_case(query);
  const std::vector<std::string_view> words = split(wanted, ' ');
  std::vector<const Lesson*> found;
  for (const Lesson& lesson : lessons) {
    const std::string text = lower_case(fmt::format("{} {} {} {} {}", lesson.id, lesson.title, lesson.chapter,
                                                    lesson.text, fmt::join(lesson.things_to_try, " ")));
    if (std::ranges::all_of(words, [&](std::string_view word) { return text.find(word) != std::string::npos; }))
      found.push_back(&lesson);
  }
  return found;
}

Course load_course(const std::vector<std::filesystem::path>& folders) {
  Course course;
  add_folder(data_dir() / "assets/lessons", course);
  add_folder(config_dir() / "lessons", course);
  for (const auto& folder : folders) {
    if (!is_directory(folder)) throw InputError("{} is not a folder of lessons", folder.string());
    add_folder(folder, course);
  }
  std::ranges::sort(course.lessons, {}, [](const Lesson& lesson) { return std::tie(lesson.order, lesson.id); });
  std::map<std::string, std::size_t> chapters;
  for (const Lesson& lesson : course.lessons) chapters.emplace(lesson.chapter, chapters.size());
  std::ranges::stable_sort(course.lessons, {}, [&](const Lesson& lesson) { return chapters[lesson.chapter]; });
  return course;
}

Setup solved(const Lesson& lesson) {
  return lesson.goal ? changed(lesson.setup, lesson.goal->solution, lesson.goal->replacements) : lesson.setup;
}

Setup changed(Setup setup, const Values& values, const Replacements& replacements) {
  for (const auto& [name, value] : values) setup.set(name, value);
  if (replacements.empty()) return setup;
  std::string& text = setup.source.edits[setup.source.file] = decode_text(read_file(setup.source.file, 1 << 24)).text;
  for (const auto& [old_text, new_text] : replacements) {
    const std::size_t at = text.find(old_text);
    if (at == std::string::npos) throw InputError("the lesson replaces '{}', which the source does not have", old_text);
    text.replace(at, old_text.size(), new_text);
  }
  return setup;
}

}  // namespace warpscope::lessons
