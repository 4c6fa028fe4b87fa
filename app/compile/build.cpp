#include "compile/build.hpp"

#include <thread>

#include "compile/cache.hpp"
#include "compile/compilers.hpp"
#include "compile/diagnostics.hpp"
#include "compile/rescue.hpp"

namespace warpscope {
namespace {

using Compiler = CompilerOutput (*)(const Unit&, const Target&, const std::stop_token&);

struct Attempt {
  CompilerOutput optimised;
  std::string debug_ptx;
};

/// Both compiles at once. The second only adds names and types, so its failure is none.
Attempt attempt(Compiler compiler, const Unit& unit, const Target& second, const std::stop_token& stop) {
  std::string debug_ptx;
  std::jthread debug([&](const std::stop_token& abandoned) {
    try {
      debug_ptx = compiler(unit, second, abandoned).ptx.value_or("");
    } catch (const std::exception&) {
      debug_ptx.clear();
    }
  });
  const std::stop_callback pass_on(stop, [source = debug.get_stop_source()]() mutable { source.request_stop(); });
  CompilerOutput optimised = compiler(unit, {second.architecture}, stop);
  if (!optimised.ptx) debug.request_stop();
  debug.join();
  throw_if_cancelled(stop);
  return {std::move(optimised), std::move(debug_ptx)};
}

/// The header, the file names and the sections, which the compilers write last.
std::string without_code(const std::string& ptx) {
  const std::size_t header_end = ptx.find('\n', ptx.find(".address_size"));
  const std::size_t files = ptx.find("\n\t.file\t");
  return files != std::string::npos && header_end <= files ? ptx.substr(0, header_end) + ptx.substr(files) : "";
}

/// CUDA 13.0's NVRTC makes pointers to shared memory 64 bits wide where nvcc makes them 32, and has no option for it.
/// The kernel then has other instructions and registers than the user's own build.
bool has_wide_shared_pointers(const std::string& ptx) {
  return ptx.find("release 13.0,") != std::string::npos && ptx.find(".shared") != std::string::npos;
}

Build run_compilers(Unit& unit, const Target& second, const std::stop_token& stop) {
  Rescue rescue(unit);
  Attempt result = suits_nvrtc(unit, second.purpose) ? attempt(run_nvrtc, unit, second, stop) : Attempt();
  if (result.debug_ptx.empty() || has_wide_shared_pointers(result.optimised.ptx.value_or(""))) result = {};
  while (!result.optimised.ptx) {
    result = attempt(run_nvcc, unit, second, stop);
    if (result.optimised.ptx) break;
    const std::vector<Diagnostic> errors = parse_diagnostics(result.optimised.log, unit);
    if (!rescue.mend(errors)) throw CompileError(rescue.explain(errors));
  }
  std::vector<std::string> assumptions = rescue.assumptions(result.optimised.ptx.value_or(""));
  return {std::move(result.optimised.ptx.value_or("")), std::move(result.debug_ptx), std::move(assumptions)};
}

}  // namespace

Build build(Unit unit, std::uint32_t architecture, bool whole_debug_ptx, const std::stop_token& stop) {
  const std::string options = fmt::format("build {} {}", architecture, whole_debug_ptx);
  const auto copies = unit.staged();
  std::vector<std::string_view> inputs{options};
  for (const auto& [name, text] : copies) inputs.push_back(text);
  const CacheEntry entry(inputs);
  // We do not know what the compiler reads from folders that it searches itself.
  const bool is_cacheable = unit.searched_folders.empty();
  if (auto parts = is_cacheable ? entry.load() : std::nullopt; parts && parts->size() >= 2)
    return {std::move((*parts)[0]), std::move((*parts)[1]), {parts->begin() + 2, parts->end()}};

  Build result = run_compilers(unit, {architecture, whole_debug_ptx ? Purpose::as_written : Purpose::types}, stop);
  if (!whole_debug_ptx) result.debug_ptx = without_code(result.debug_ptx);
  if (is_cacheable && !result.debug_ptx.empty()) {
    std::vector<std::string> parts{result.ptx, result.debug_ptx};
    parts.insert(parts.end(), result.assumptions.begin(), result.assumptions.end());
    entry.store(parts);
  }
  return result;
}

}  // namespace warpscope
