#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "analysis/launch.hpp"

/// What a watched program and the app that runs it agree on, to capture its launches.
namespace warpscope::channel {

/// Where to write them. Without it nothing is captured.
inline constexpr const char* capture_folder_variable = "WARPSCOPE_CAPTURE_FOLDER";
/// How many bytes launches may take as they come.
inline constexpr const char* capture_budget_variable = "WARPSCOPE_CAPTURE_BUDGET";
/// The name of one launch to capture whatever the budget.
inline constexpr const char* capture_wanted_variable = "WARPSCOPE_CAPTURE_WANTED";
/// Of the file that says why the wanted launch could not be captured, in a line.
inline constexpr const char* problem_extension = ".problem";

/// Gives a launch the same name in a program and in its trace. Only launches of the same kernel and shape count
/// towards it, so one that was refused, and is in no trace, does not shift the others.
class LaunchNames {
 public:
  /// `kernel` is demangled. `thread` is 0 on a GPU, where a program does not know its trace's numbers.
  std::string next(std::string_view kernel, std::int64_t device, unsigned thread, const Dim3& grid, const Dim3& block) {
    const std::size_t kind = std::hash<std::string>()(fmt::format("{} {} {} {} {} {} {} {} {}", kernel, device, thread,
                                                                  grid.x, grid.y, grid.z, block.x, block.y, block.z));
    return fmt::format("{:x}-{}", kind, counts_[kind]++);
  }

 private:
  std::map<std::size_t, std::uint64_t> counts_;
};

}  // namespace warpscope::channel
