#include "compile/toolkit.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "analysis/values.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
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

constexpr std::int64_t oldest_version = 13000;
constexpr std::string_view how_to_install =
    "Install CUDA Toolkit 13, which needs no GPU (`conda install -c conda-forge cuda-version=13 cuda-nvcc cuda-nvrtc "
    "cuda-nvdisasm`), and put nvcc on PATH or name its folder in WARPSCOPE_CUDA";

Toolkit toolkit_of(fs::path nvcc) {
  if (first_existing({nvcc.parent_path() / "ptxas"}).empty()) nvcc = fs::canonical(nvcc);
  const fs::path root = nvcc.parent_path().parent_path();
  const fs::path target = root / "targets/x86_64-linux";
  const FileStamp stamp = FileStamp::of(nvcc);
  return {.bin = nvcc.parent_path(),
          .include = first_existing({target / "include", root / "include"}),
          .nvrtc = first_existing({target / "lib/libnvrtc.so.13", root / "lib64/libnvrtc.so.13"}),
          .identity = fmt::format("{} {} {} {} {} {}", nvcc.string(), stamp.bytes,
                                  stamp.modified.time_since_epoch().count(), environment("NVCC_PREPEND_FLAGS"),
                                  environment("NVCC_APPEND_FLAGS"), environment("NVCC_CCBIN"))};
}

/// 13010 for CUDA 13.1; nothing where the headers are somewhere else.
std::optional<std::int64_t> version_of(const Toolkit& toolkit) {
  constexpr std::string_view define = "#define CUDART_VERSION";
  std::ifstream header(toolkit.include / "cuda_runtime_api.h");
  for (std::string line; std::getline(header, line);)
    if (line.starts_with(define)) return parse_integer(trim(std::string_view(line).substr(define.size())));
  return std::nullopt;
}

std::vector<fs::path> candidates() {
  const fs::path chosen = environment("WARPSCOPE_CUDA");
  if (chosen.empty())
    return {WARPSCOPE_BUILD_CUDA_BIN "/nvcc", find_on_path("nvcc").value_or(""), "/usr/local/cuda/bin/nvcc"};
  if (first_existing({chosen / "bin/nvcc"}).empty())
    throw InputError("WARPSCOPE_CUDA is {}, which has no bin/nvcc; set it to a CUDA Toolkit 13", chosen.string());
  return {fs::absolute(chosen / "bin/nvcc")};
}

}  // namespace

Toolkit first_toolkit(const std::vector<fs::path>& compilers) {
  std::string problem = "no CUDA compiler was found";
  for (const fs::path& nvcc : compilers) {
    if (first_existing({nvcc}).empty()) continue;
    Toolkit found = toolkit_of(nvcc);
    const std::int64_t version = version_of(found).value_or(oldest_version);
    if (version >= oldest_version) return found;
    problem = fmt::format("{} is of CUDA {}.{}, which is too old", nvcc.string(), version / 1000, version % 1000 / 10);
  }
  throw InputError("{}. {}", problem, how_to_install);
}

const Toolkit& toolkit() {
  static const Toolkit found = first_toolkit(candidates());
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
  ProcessResult result = run_process(command, stop);
  if (result.status != 0 && result.errors.find("Failed to preprocess host compiler") != std::string::npos)
    throw InputError("nvcc needs a C++ compiler and found none that works; install g++ (on Debian: apt install g++)");
  return result;
}

}  // namespace warpscope
