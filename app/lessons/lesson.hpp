#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lessons/setup.hpp"

namespace warpscope::lessons {

/// A slider, or with `choices` a switch, for one name of Setup::set.
struct Control {
  std::string name;
  std::string label;
  double min = 0;
  double max = 1;
  /// 0 for any real value.
  double step = 1;
  bool logarithmic = false;
  /// The lesson's Play button steps it, round and round.
  bool plays = false;
  std::vector<std::string> choices;
  /// What to call each choice.
  std::vector<std::string> labels;
};

/// Old text of the source, and the new.
using Replacements = std::vector<std::pair<std::string, std::string>>;

struct Goal {
  std::string text;
  /// A formula over the run's facts and the setup's numbers; the goal is reached when it is not zero.
  std::string check;
  /// What reaches it: values for Setup::set, and replacements in the source.
  Values solution;
  Replacements replacements;
};

/// Something that a lesson's words state or hint at, in a form that a test can check.
struct Claim {
  /// Changes to the lesson's setup, for Setup::set.
  Values changes;
  Replacements replacements;
  /// A formula as in Goal::check, in which `start.NAME` is a fact of the unchanged lesson.
  std::string check;
  /// It is about times that only a GPU gives.
  bool needs_gpu = false;
};

struct Lesson {
  /// Its file's name without ".toml".
  std::string id;
  std::filesystem::path file;
  std::string title;
  std::string chapter;
  /// Its place in the whole course. A chapter comes where its first lesson does.
  double order = 0;

  /// These and the goal's text may hold `{formula}` over the run's facts and the setup's numbers.
  std::string text;
  /// More text, shown only where the run has every number that it names, and for a program once that has run.
  std::string after_run;
  std::vector<std::string> things_to_try;
  std::optional<Goal> goal;

  std::vector<Control> controls;
  Setup setup;

  /// The kinds of finding that its start and its solution are meant to show: "bank-conflict".
  std::vector<std::string> findings;
  std::vector<Claim> claims;

  /// Where its picture for the browser is, if it has one.
  std::filesystem::path thumbnail() const { return file.parent_path() / "thumbnails" / (id + ".png"); }
};

/// Throws InputError, naming the file and line.
Lesson load_lesson(const std::filesystem::path& file);
/// Tells a lesson from a saved setup. Throws InputError where it is neither.
bool is_lesson_file(const std::filesystem::path& file);

struct Course {
  /// Chapter by chapter, in order.
  std::vector<Lesson> lessons;
  /// A sentence for each file that could not be read.
  std::vector<std::string> problems;

  /// Null for an id that it does not have.
  const Lesson* find(std::string_view id) const;
  /// Throws InputError, listing the ids.
  const Lesson& at(std::string_view id) const;
  /// The lesson that follows this one; null at the end.
  const Lesson* after(std::string_view id) const;
  /// The lessons whose words hold every word of `query`, in any case.
  std::vector<const Lesson*> search(std::string_view query) const;
};

/// The shipped lessons, then those in the user's config_dir()/"lessons", then those in `folders`. A later lesson
/// replaces an earlier one with the same id.
Course load_course(const std::vector<std::filesystem::path>& folders = {});

/// The lesson's setup with its goal's solution applied. Throws InputError.
Setup solved(const Lesson& lesson);
Setup changed(Setup setup, const Values& values, const Replacements& replacements);

}  // namespace warpscope::lessons
