#include "base/files.hpp"
#include "compile/compile.hpp"
#include "compile/compilers.hpp"

#include "compile/toolkit.hpp"

namespace warpscope {
namespace fs = std::filesystem;

ProcessResult run_nvcc_in(const TemporaryFolder& folder, const Unit& unit, const Target& target,
                          std::vector<std::string> arguments, const std::stop_token& stop) {
  for (const auto& [name, text] : unit.staged()) folder.write(name, text);

  arguments.insert(arguments.begin(), {"nvcc", Unit::entry_name, "-w", "-Xcudafe=--error_limit=2000",
                                       "--extended-lambda", "--expt-relaxed-constexpr"});
  arguments.push_back(fmt::format("-arch=sm_{}", target.architecture));
  arguments.emplace_back(target.purpose == Purpose::optimised ? "-lineinfo" : "-G");
  arguments.emplace_back(unit.needs_cpp20 ? "-std=c++20" : "-std=c++17");
  if (unit.is_relocatable) arguments.emplace_back("-rdc=true");
  for (std::size_t i = 0; i < unit.searched_folders.size(); ++i) {
    const fs::path link = folder.path() / fmt::format("folder{}", i);
    if (!fs::is_symlink(link)) fs::create_directory_symlink(fs::absolute(unit.searched_folders[i]), link);
    arguments.push_back(fmt::format("-Ifolder{}", i));
  }
  return run_tool(std::move(arguments), folder.path(), stop);
}

CompilerOutput run_nvcc(const Unit& unit, const Target& target, const std::stop_token& stop) {
  const TemporaryFolder folder;
  const ProcessResult result = run_nvcc_in(folder, unit, target, {"-ptx", "-o", "unit.ptx"}, stop);
  if (result.status != 0) return {.log = result.errors + result.output};
  return {.ptx = read_file(folder.path() / "unit.ptx", ptx_limit_bytes)};
}

}  // namespace warpscope
