#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/launch.hpp"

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

/// A launch as the user states it. Whatever is left out gets a default.
struct LaunchRequest {
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<std::uint32_t> shared_bytes;
  /// By name of parameter, member (`p.x`) or variable: a VALUE as the command line takes it.
  std::map<std::string, std::string> arguments;

  friend bool operator==(const LaunchRequest&, const LaunchRequest&) = default;
};

}  // namespace warpscope
