#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace warpscope::lessons {

/// The lessons whose goals the user has reached.
class Progress {
 public:
  /// An empty path keeps nothing between runs. A missing or damaged file counts as no progress.
  explicit Progress(std::filesystem::path file = {});

  bool has(const std::string& lesson) const { return reached_.contains(lesson); }
  /// Saves at once, together with what other windows have saved meanwhile. Throws InputError, and still remembers the
  /// lesson for this run.
  void add(const std::string& lesson);

 private:
  std::filesystem::path file_;
  std::set<std::string> reached_;
};

}  // namespace warpscope::lessons
