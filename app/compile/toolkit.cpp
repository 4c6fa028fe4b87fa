#include "compile/toolkit.hpp"

#include <algorithm>
#include <cstdlib>

#include "analysis/values.hpp"
#include "base/error.hpp"
#include "compile/file_stamp.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path first_existing(std::initializer_list<fs::path> paths) {
  std::error_code ignored;
  const auto* found = std::ranges::find_if(paths, [&](const fs::path& path) { return fs::exists(path, ignored); });
  return found != paths.end() ? *found : fs::path();
}

fs::path find_nvcc() {
  if (const fs::path chosen = environment("WARPSCOPE_CUDA"); !chosen.empty()) {
    if (first_existing({chosen / "bin/nvcc"}).empty())
      throw InputError("WARPSCOPE_CUDA is {}, which has no bin/nvcc; set it to a CUDA Toolkit 13", chosen.string());
    return fs::absolute(chosen / "bin/nvcc");
  }
  fs::path nvcc =
      first_existing({WARPSCOPE_BUILD_CUDA_BIN "/nvcc", find_on_path("nvcc").value_or(""), "/usr/local/cuda/bin/nvcc"});
  if (nvcc.empty())
    throw InputError(
        "no CUDA compiler was found. Install CUDA Toolkit 13, which needs no GPU (`conda install -c conda-forge "
        "cuda-nvcc cuda-nvrtc cuda-nvdisasm`), and put nvcc on PATH or name its folder in WARPSCOPE_CUDA");
  return first_existing({nvcc.parent_path() / "ptxas"}).empty() ? fs::canonical(nvcc) : nvcc;
}

Toolkit find_toolkit() {
  const fs::path nvcc = find_nvcc();
  const fs::path root = nvcc.parent_path().parent_path();
  const fs::path target = root / "targets/x86_64-linux";
  const FileStamp stamp = FileStamp::of(nvcc);
  return {.bin = nvcc.parent_path(),
          .include = first_existing({target / "include", root / "include"}),
          .nvrtc = first_existing({target / "lib/libnvrtc.so.13", root / "lib64/libnvrtc.so.13"}),
          .identity = fmt::format("{} {} {}", nvcc.string(), stamp.bytes, stamp.modified.time_since_epoch().count())};
}

}  // namespace

const Toolkit& toolkit() {
  static const Toolkit found = find_toolkit();
  return found;
}

Command compiler_limits() {
  const auto seconds = parse_integer(environment("WARPSCOPE_COMPILE_SECONDS")).value_or(60);
  return {.time_limit = std::chrono::seconds(std::clamp<std::int64_t>(seconds, 1, 86'400)),
          .memory_limit = std::size_t{4} << 30};
}

ProcessResult run_tool(std::vector<std::string> arguments, const fs::path& folder, const std::stop_token& stop) {
  const fs::path program = first_existing({toolkit().bin / arguments[0], find_on_path(arguments[0]).value_or("")});
  if (program.empty())
    throw InputError("{} is not in {}; install that part of the CUDA Toolkit", arguments[0], toolkit().bin.string());
  arguments[0] = program;

  Command command = compiler_limits();
  command.arguments = std::move(arguments);
  command.folder = folder;
  // A packaged nvcc works only with the host compiler beside it. It also hands the name of its temporary folder to a
  // shell, so that name must be plain.
  command.environment = {{"PATH", fmt::format("{}:{}:/usr/bin:/bin", toolkit().bin.string(), environment("PATH"))},
                         {"TMPDIR", "."},
                         {"LC_ALL", "C"}};
  return run_process(command, stop);
}

}  // namespace warpscope
