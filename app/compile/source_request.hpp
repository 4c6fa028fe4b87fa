#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace warpscope {

/// Which code to compile, and how.
struct SourceRequest {
  std::filesystem::path file;
  /// Text to compile in place of files on disk: the editor's unsaved work, or a trial edit.
  std::map<std::filesystem::path, std::string> edits;
  std::vector<std::filesystem::path> include_folders;
  std::map<std::string, std::string> defines;
  /// A kernel's name, with any template arguments. Empty for the file's first.
  std::string kernel;
  bool as_written = false;

  friend bool operator==(const SourceRequest&, const SourceRequest&) = default;
};

}  // namespace warpscope
