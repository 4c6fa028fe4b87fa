#include "base/files.hpp"
#include "compile/compile.hpp"
#include "compile/compilers.hpp"
#include "compile/diagnostics.hpp"
#include "compile/toolkit.hpp"

namespace warpscope {
namespace fs = std::filesystem;

namespace {

/// `arguments` say what to make of the unit.
ProcessResult nvcc(const Unit& unit, const Target& target, std::vector<std::string> arguments,
                   const TemporaryFolder& folder, const std::stop_token& stop) {
  for (const auto& [name, text] : unit.staged()) folder.write(name, text);

  arguments.insert(arguments.begin(), {"nvcc", Unit::entry_name, "-w", "-Xcudafe=--error_limit=2000",
                                       "--extended-lambda", "--expt-relaxed-constexpr"});
  arguments.push_back(fmt::format("-arch=sm_{}", target.architecture));
  arguments.emplace_back(target.purpose == Purpose::optimised ? "-lineinfo" : "-G");
  arguments.emplace_back(unit.needs_cpp20 ? "-std=c++20" : "-std=c++17");
  if (unit.is_relocatable) arguments.emplace_back("-rdc=true");
  for (std::size_t i = 0; i < unit.searched_folders.size(); ++i) {
    fs::create_directory_symlink(fs::absolute(unit.searched_folders[i]), folder.path() / fmt::format("folder{}", i));
    arguments.push_back(fmt::format("-Ifolder{}", i));
  }
  return run_tool(std::move(arguments), folder.path(), stop);
}

}  // namespace

CompilerOutput run_nvcc(const Unit& unit, const Target& target, const std::stop_token& stop) {
  const TemporaryFolder folder;
  const ProcessResult result = nvcc(unit, target, {"-ptx", "-o", "unit.ptx"}, folder, stop);
  if (result.status != 0) return {.log = result.errors + result.output};
  return {.ptx = read_file(folder.path() / "unit.ptx", ptx_limit_bytes)};
}

fs::path build_program(const SourceRequest& request, std::uint32_t architecture, const TemporaryFolder& folder,
                       const std::stop_token& stop) {
  const Unit unit = gather_unit(request);
  std::vector<std::string> arguments{"-o", "program", "-O2", "-ldl"};
  for (const auto& [header, library] : {std::pair("cuda.h", "-lcuda"),
                                        {"cublas_v2.h", "-lcublas"},
                                        {"curand.h", "-lcurand"},
                                        {"cufft.h", "-lcufft"},
                                        {"cusparse.h", "-lcusparse"},
                                        {"omp.h", "-Xcompiler=-fopenmp"}})
    if (unit.system_headers.contains(header)) arguments.emplace_back(library);
  const ProcessResult result = nvcc(unit, {.architecture = architecture}, std::move(arguments), folder, stop);
  if (result.status != 0) throw CompileError(parse_diagnostics(result.errors + result.output, unit));
  return folder.path() / "program";
}

}  // namespace warpscope
