#include "cli/launch_options.hpp"

#include <CLI/CLI.hpp>

#include "analysis/device_profiles.hpp"
#include "analysis/values.hpp"
#include "analyzer/captured_launch.hpp"
#include "base/text.hpp"
#include "gpu/diagnosis.hpp"

namespace warpscope::cli {

void LaunchOptions::add_compile_options(CLI::App& app) {
  app.add_option("-I", include_folders_, "A folder of headers")->type_name("DIR")->allow_extra_args(false);
  app.add_option("-D", defines_, "A macro; it also replaces an integer #define in the file")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void LaunchOptions::add_engine_options(CLI::App& app) {
  app.add_option("--engine", engine_, "Where to run; auto takes a GPU if there is one")
      ->check(CLI::IsMember({"auto", "gpu", "cpu"}));
  app.add_option("--device", device_, "The device profile to run as, on the CPU engine (see `devices`)")
      ->type_name("ID");
  app.add_option("--gpu", gpu_ordinal_, "Which GPU to use (see `devices`)")
      ->type_name("NUMBER")
      ->check(CLI::NonNegativeNumber)
      ->each([](const std::string& number) { gpu::choose(static_cast<int>(parse_integer(number).value_or(0))); });
}

void LaunchOptions::add_source_options(CLI::App& app) {
  app.add_option("--kernel", kernel_, "The kernel, with any template arguments; by default the file's first")
      ->type_name("NAME");
  add_compile_options(app);
}

void LaunchOptions::add_to(CLI::App& app) {
  add_source_options(app);
  app.add_option("--grid", grid_, "Blocks in the grid")->type_name("X[,Y[,Z]]");
  app.add_option("--block", block_, "Threads in a block")->type_name("X[,Y[,Z]]");
  app.add_option("--shared", shared_, "Dynamic shared memory for each block")->type_name("BYTES");
  app.add_option("--arg", arguments_,
                 "A parameter, member or variable: 1024, 2.5, TYPE[COUNT][:zeros|ones|iota|random] or @file.npy")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--capture", capture_, "A program's launch, saved from the window, which gives whatever is left out")
      ->type_name("FILE");
  add_engine_options(app);
  app.add_flag("--as-written", as_written_, "Count the branches and accesses of the unoptimised code");
  app.add_option("--show", show_, "The buffer to draw; by default the one most written")->type_name("NAME");
}

std::pair<std::string, std::string> split_assignment(std::string_view option, std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0) throw InputError("{} takes NAME=VALUE, not '{}'", option, text);
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

AnalysisRequest LaunchOptions::request(const std::filesystem::path& file) const {
  AnalysisRequest request{.source = {.file = file,
                                     .include_folders = {include_folders_.begin(), include_folders_.end()},
                                     .kernel = kernel_,
                                     .as_written = as_written_},
                          .show = show_,
                          .device = device_};
  if (!device_.empty()) {
    device_profile(device_);
    if (engine_ == "gpu") throw InputError("--device is for the CPU engine; choose a GPU with --gpu");
  }
  for (const std::string& define : defines_) {
    const auto [name, value] = split_assignment("-D", define.find('=') == std::string::npos ? define + "=1" : define);
    request.source.defines[name] = value;
  }
  for (const std::string& argument : arguments_) {
    const auto [name, value] = split_assignment("--arg", argument);
    request.launch.arguments[name] = value;
  }
  if (!capture_.empty()) {
    request.launch.capture = read_capture(capture_);
    if (kernel_.empty()) request.source.kernel = kernel_name(*request.launch.capture);
  }
  if (!grid_.empty()) request.launch.grid = parse_dim3(grid_);
  if (!block_.empty()) request.launch.block = parse_dim3(block_);
  if (!shared_.empty()) {
    const auto bytes = parse_integer(shared_);
    if (!bytes || !std::in_range<std::uint32_t>(*bytes))
      throw InputError("--shared takes a number of bytes within the device's limit, not '{}'", shared_);
    request.launch.shared_bytes = *bytes;
  }
  return request;
}

EngineChoice LaunchOptions::engine() const {
  if (engine_ == "gpu") return EngineChoice::gpu;
  return engine_ == "cpu" || !device_.empty() ? EngineChoice::cpu : EngineChoice::automatic;
}

}  // namespace warpscope::cli
