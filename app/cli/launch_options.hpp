#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/analyzer.hpp"
#include "cli/command_line.hpp"

namespace warpscope::cli {

/// The two sides of `NAME=VALUE`. Throws InputError, naming the option.
std::pair<std::string, std::string> split_assignment(std::string_view option, std::string_view text);

/// The options that say how to compile and launch a kernel, as typed. It must outlive the parse.
class LaunchOptions {
 public:
  /// `-I` and `-D`.
  void add_compile_options(CLI::App& app);
  /// `--engine`, `--device` and `--gpu`.
  void add_engine_options(CLI::App& app);
  /// `-I`, `-D` and `--kernel`.
  void add_source_options(CLI::App& app);
  /// Everything that the manual calls LAUNCH.
  void add_to(CLI::App& app);

  /// Throws InputError for a malformed value.
  AnalysisRequest request(const std::filesystem::path& file) const;
  EngineChoice engine() const;
  int gpu_ordinal() const { return gpu_ordinal_; }

 private:
  std::string kernel_, grid_, block_, shared_, show_, device_, capture_;
  std::string engine_ = "auto";
  std::vector<std::string> arguments_, include_folders_, defines_;
  int gpu_ordinal_ = 0;
  bool as_written_ = false;
};

}  // namespace warpscope::cli
