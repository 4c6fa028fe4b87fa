#include "lessons/progress.hpp"

#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "lessons/toml_reader.hpp"

namespace warpscope::lessons {
namespace {

std::set<std::string> read_reached(const std::filesystem::path& file) {
  const std::vector<std::string> ids = texts_of(read_toml(file).get("reached"));
  return {ids.begin(), ids.end()};
}

bool is_newer(const std::filesystem::path& file) try {
  return toml::parse_file(file.string())["version"].value_or(0) > format_version;
} catch (const toml::parse_error&) {
  return false;
}

}  // namespace

Progress::Progress(std::filesystem::path file) : file_(std::move(file)) {
  try {
    if (!file_.empty()) reached_ = read_reached(file_);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): `add` reports a file that is there but unreadable.
  }
}

void Progress::add(const std::string& lesson) {
  if (!reached_.insert(lesson).second || file_.empty()) return;
  std::error_code reported_below;
  try {
    if (exists(file_, reported_below)) reached_.merge(read_reached(file_));
  } catch (const InputError&) {
    // A newer version's file is left alone, and a damaged one is kept beside the new.
    if (is_newer(file_)) throw;
    std::error_code stays;
    rename(file_, file_.string() + ".damaged", stays);
    if (stays) throw;
  }
  toml::array ids;
  for (const std::string& id : reached_) ids.push_back(id);
  std::ostringstream text;
  text << toml::table{{"version", format_version}, {"reached", ids}} << '\n';
  create_directories(file_.parent_path(), reported_below);
  write_file_atomically(file_, text.str());
}

}  // namespace warpscope::lessons
