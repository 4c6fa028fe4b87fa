#include "compile/executable.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "analysis/values.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "compile/compile.hpp"
#include "compile/compilers.hpp"
#include "compile/diagnostics.hpp"
#include "compile/rescue.hpp"
#include "compile/toolkit.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// A library that runs only on a GPU. Its headers and functions start with `prefix`.
struct ClosedLibrary {
  std::string_view prefix, name;
};
constexpr auto closed_libraries = std::to_array<ClosedLibrary>({{"cublas", "cuBLAS"},
                                                                {"curand", "cuRAND's host library"},
                                                                {"cufft", "cuFFT"},
                                                                {"cusparse", "cuSPARSE"},
                                                                {"cusolver", "cuSOLVER"},
                                                                {"cudnn", "cuDNN"},
                                                                {"nccl", "NCCL"},
                                                                {"nvrtc", "NVRTC"},
                                                                {"nvml", "NVML"},
                                                                {"npp", "NPP"}});

const ClosedLibrary* closed_library_of(std::string_view name) {
  const auto* found = std::ranges::find_if(
      closed_libraries, [&](const ClosedLibrary& library) { return name.starts_with(library.prefix); });
  return found != closed_libraries.end() ? found : nullptr;
}

std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
  const std::size_t at = text.find(before);
  if (at == npos) return {};
  text.remove_prefix(at + before.size());
  return text.substr(0, text.find(after));
}

/// Explains a link that failed for want of functions, and a compile that failed for want of a closed library.
void refuse_missing(std::string_view log, const fs::path& file, CudaRuntime runtime) {
  std::set<std::string_view> missing, of_runtime;
  for (const std::string_view line : split(log, '\n')) {
    const std::string_view symbol = between(line, "undefined reference to `", "'");
    const std::string_view name = !symbol.empty() ? symbol : between(line, "fatal error: ", ": No such file");
    if (const ClosedLibrary* library = closed_library_of(name); library != nullptr && runtime == CudaRuntime::cpu)
      throw InputError("{} uses {} ({}), which is closed and runs only on a GPU", file.string(), library->name, name);
    if (symbol.size() > 2 && symbol.starts_with("cu") && std::isupper(symbol[2]) != 0 && runtime == CudaRuntime::cpu)
      throw InputError("{} uses CUDA's driver API ({}); without a GPU there is only the runtime API", file.string(),
                       symbol);
    if (!symbol.empty())
      (symbol.starts_with("cuda") && runtime == CudaRuntime::cpu ? of_runtime : missing).insert(symbol);
  }
  if (missing.contains("main"))
    throw InputError("{} has no main function, so it is no program; open it to run its kernels", file.string());
  if (!of_runtime.empty())
    throw InputError("{} calls {}, which Warpscope cannot run without a GPU", file.string(),
                     fmt::join(of_runtime, ", "));
  if (!missing.empty())
    throw InputError("{} uses but does not define {:.300}; a program must be one file, so #include the files that do",
                     file.string(), fmt::format("{}", fmt::join(missing, ", ")));
}

/// From what ptxas says or, for relocatable code, nvlink.
std::map<std::string, KernelResources> resources_in(std::string_view log) {
  std::map<std::string, KernelResources> kernels;
  std::string symbol;
  const auto read = [](std::string_view line, std::string_view unit, std::uint32_t& value) {
    if (line.find(unit) == npos) return;
    line = line.substr(0, line.find(unit));
    value = static_cast<std::uint32_t>(parse_integer(line.substr(line.rfind(' ') + 1)).value_or(0));
  };
  for (const std::string_view line : split(log, '\n')) {
    if (const std::string_view name = between(line, "Function properties for ", ":"); !name.empty())
      symbol = name.starts_with('\'') ? name.substr(1, name.size() - 2) : name;
    read(line, " registers", kernels[symbol].registers);
    read(line, line.find(" stack frame") != npos ? " bytes stack frame" : " stack", kernels[symbol].stack_bytes);
  }
  return kernels;
}

/// Ours is at least as new as the one that the user's compiler would choose.
fs::path own_cxx_library() {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "__cxa_throw"), &library);
  return fs::absolute(library.dli_fname);
}

/// No path reaches nvcc's shell: the folders are links, and g++ reads the options from a file, of which
/// -Xlinker takes the first.
std::vector<std::string> link_options(const TemporaryFolder& folder, CudaRuntime runtime) {
  fs::create_directory_symlink(install_prefix() / "lib", folder.path() / "ours");
  fs::create_directory_symlink(own_cxx_library().parent_path(), folder.path() / "cxx");
  fs::create_directory_symlink(cudart_file().parent_path(), folder.path() / "cuda");
  folder.write("link", "--allow-shlib-undefined -Wl,-rpath,$ORIGIN/ours:$ORIGIN/cxx:$ORIGIN/cuda");
  // A linker script under the name that nvcc asks for.
  folder.write("libcudart.so",
               fmt::format("INPUT(ours/libwarpscope_watch.so {})",
                           runtime == CudaRuntime::cpu ? "ours/libwarpscope_runtime.so" : "cuda/libcudart.so.13"));
  return {"-cudart=shared", "-L.", "-Xlinker=@link", "-ldl", "-lpthread"};
}

std::vector<std::string> options_for(const Unit& unit, CudaRuntime runtime) {
  // Call stacks must keep every frame. As a position-independent program, its memory lies high, where the watching
  // library can tell a pointer from a count.
  std::vector<std::string> options{
      "-o", "program", "-O2", "--keep", "--resource-usage", "-Xcompiler=-g1,-fno-optimize-sibling-calls,-fPIE,-pie"};
  for (std::size_t i = 0; i < std::min<std::size_t>(unit.files.size(), 256); ++i)
    options.push_back(fmt::format("-Xcompiler=-fmacro-prefix-map={}=", Unit::reported_folder(i)));
  for (const std::string& header : unit.system_headers) {
    if (header == "omp.h") options.emplace_back("-Xcompiler=-fopenmp");
    if (runtime == CudaRuntime::cpu || header.starts_with("curand_")) continue;
    if (header == "cuda.h") options.emplace_back("-lcuda");
    for (const std::string_view library : {"cublas", "curand", "cufft", "cusparse", "cusolver", "nvrtc"})
      if (header.starts_with(library)) options.push_back(fmt::format("-l{}", library));
  }
  return options;
}

}  // namespace

fs::path cudart_file() {
  const fs::path root = toolkit().bin.parent_path();
  for (const char* folder : {"targets/x86_64-linux/lib", "lib64"})
    if (const fs::path file = root / folder / "libcudart.so.13"; fs::exists(file)) return file;
  throw InputError("libcudart.so.13 is not in {}; install that part of the CUDA Toolkit (cuda-cudart)", root.string());
}

Executable::Executable(const SourceRequest& request, std::uint32_t architecture, CudaRuntime runtime,
                       const std::stop_token& stop)
    : unit_(gather_unit(request)) {
  // nvcc has read the runtime's header before our defines, and the watching library lacks the calls that it would
  // choose.
  if (unit_.prologue.find("CUDA_API_PER_THREAD_DEFAULT_STREAM") != npos)
    throw InputError(
        "a program cannot be built here with CUDA_API_PER_THREAD_DEFAULT_STREAM; name cudaStreamPerThread in its "
        "calls, or build it yourself and record that");
  Rescue rescue(unit_);
  const std::vector<std::string> linking = link_options(folder_, runtime);
  for (;;) {
    std::vector<std::string> options = options_for(unit_, runtime);
    options.insert(options.end(), linking.begin(), linking.end());
    const ProcessResult result = run_nvcc_in(folder_, unit_, {.architecture = architecture}, std::move(options), stop);
    const std::string log = result.errors + result.output;
    if (result.status == 0) {
      kernels_ = resources_in(log);
      break;
    }
    refuse_missing(log, request.file, runtime);
    if (const std::vector<Diagnostic> errors = parse_diagnostics(log, unit_); !rescue.mend_whole(errors))
      throw CompileError(errors);
  }
  assumptions_ = rescue.assumptions(read_file(ptx_file(), ptx_limit_bytes));
}

std::map<std::uint64_t, std::vector<HostFrame>> Executable::frames_at(const std::vector<std::uint64_t>& offsets) const {
  std::map<std::uint64_t, std::vector<HostFrame>> frames;
  if (offsets.empty()) return frames;
  const std::string tool(trim(run_tool({"g++", "-print-prog-name=addr2line"}, folder_.path(), {}).output));
  std::vector<std::string> command{tool, "--addresses", "--inlines", "--exe=program"};
  for (const std::uint64_t offset : offsets) command.push_back(fmt::format("{:#x}", offset));
  const std::string output = run_tool(std::move(command), folder_.path(), {}).output;

  // Each address is followed by "path:line" for each frame.
  std::uint64_t offset = 0;
  for (const std::string_view line : split(trim(output), '\n')) {
    if (line.starts_with("0x"))
      offset = parse_integer(line).value_or(0);
    else
      frames[offset].push_back({line.find(".stub.c:") != npos, unit_.file_for(line),
                                static_cast<std::uint32_t>(parse_integer(between(line, ":", " ")).value_or(0))});
  }
  return frames;
}

}  // namespace warpscope
