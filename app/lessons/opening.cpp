#include "lessons/opening.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "lessons/setup_file.hpp"

namespace warpscope::lessons {

Opening opening_of(const std::filesystem::path& file, const Course& course) {
  std::error_code ignored;
  if (!is_regular_file(file, ignored)) {
    throw InputError("cannot open {}: {}", file.string(),
                     exists(file, ignored) ? "it is not a file" : "there is no such file");
  }
  const std::string extension = lower_case(file.extension().string());
  for (const std::string_view trace : {".json", ".gz", ".sqlite", ".sqlite3", ".db", ".nsys-rep"}) {
    if (extension == trace) return {{.trace = real_path(file), .view = View::timeline}};
  }
  if (extension != ".toml") return {{.source = {.file = real_path(file)}}};
  if (is_lesson_file(file)) return opening_of(load_lesson(file));
  const Setup saved = load_setup(file);
  const Lesson* lesson = course.find(saved.lesson);
  return {saved, lesson != nullptr ? std::optional(*lesson) : std::nullopt};
}

const Lesson& first_lesson_for(View view, const Course& course) {
  switch (view) {
    case View::divergence: return course.at("divergence");
    case View::banks:
    case View::memory: return course.at("bank-conflicts");
    case View::timeline: return course.at("stream-overlap");
    case View::launches: return course.at("child-launches");
    default: return course.at("indexing-2d");
  }
}

}  // namespace warpscope::lessons
