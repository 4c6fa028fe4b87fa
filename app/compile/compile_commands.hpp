#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpscope {

/// All that we take from a project's build: never an option that could run a program.
struct ProjectOptions {
  std::filesystem::path database;
  std::vector<std::filesystem::path> include_folders;
  std::map<std::string, std::string> defines;
};

/// The folder of `file` and those above it, nearest first, as far as its project can reach.
std::vector<std::filesystem::path> project_folders(const std::filesystem::path& file);

/// From the nearest compile_commands.json that lists `file`. A header takes the options of the closest CUDA source.
std::optional<ProjectOptions> project_options(const std::filesystem::path& file);

}  // namespace warpscope
