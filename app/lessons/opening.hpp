#pragma once

#include <filesystem>
#include <optional>

#include "lessons/lesson.hpp"

namespace warpscope::lessons {

/// What the window starts from.
struct Opening {
  Setup setup;
  std::optional<Lesson> lesson;
};

inline Opening opening_of(const Lesson& lesson) { return {lesson.setup, lesson}; }

/// For a source file, a trace, a lesson or a saved setup. Throws InputError.
Opening opening_of(const std::filesystem::path& file, const Course& course);

/// The lesson that introduces a view.
const Lesson& first_lesson_for(View view, const Course& course);

}  // namespace warpscope::lessons
