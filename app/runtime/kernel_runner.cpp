#include "runtime/kernel_runner.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "analysis/launch_tree.hpp"
#include "analysis/names.hpp"
#include "base/symbols.hpp"
#include "channel/journal.hpp"
#include "cpu/cpu_engine.hpp"
#include "timeline/estimate.hpp"

namespace warpscope::runtime {
namespace {

/// A GPU maps memory in pieces of this size, so it notices no smaller overrun.
constexpr std::uint64_t unnoticed_overrun_bytes = 2 << 20;

/// As the driver words it.
std::string complaint_of(const Finding& finding, const KernelLaunch& kernel, const ptx::File& file) {
  const auto path = file.source_paths.find(finding.source.file);
  const Dim3 block = kernel.launch.grid.at(finding.block), thread = kernel.launch.block.at(finding.thread);
  const std::string name = demangled(kernel.program->kernel.symbol);
  return fmt::format("{}:{}: {}{}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                     path != file.source_paths.end() ? std::filesystem::path(path->second).filename().string() : "",
                     finding.source.line, name.starts_with("void ") ? "" : "void ", name, block.x, block.y, block.z,
                     thread.x, thread.y, thread.z, *finding.failed_condition);
}

}  // namespace

KernelRunner::KernelRunner(Code& code, const DeviceLimits& limits, const timeline::TimingProfile& timing)
    : code_(code), limits_(limits), timing_(timing), engine_(cpu::make_live_engine(arrays_)) {}

cudaError_t KernelRunner::error_for(const Finding& finding, const KernelLaunch& kernel) const {
  const ptx::Kernel& code = kernel.program->kernel;
  if (finding.kind == FindingKind::misaligned) return cudaErrorMisalignedAddress;
  if (finding.kind == FindingKind::assert) return finding.failed_condition ? cudaErrorAssert : cudaErrorLaunchFailure;
  if (finding.kind != FindingKind::out_of_bounds || finding.space == ptx::Space::local) return cudaSuccess;
  if (finding.space == ptx::Space::shared) {
    const std::uint32_t granted =
        std::max(code.static_shared_bytes + kernel.launch.dynamic_shared_bytes, default_shared_limit_bytes);
    return ptx::shared_offset_of(finding.address) + limits_.reserved_shared_bytes_per_block < granted
               ? cudaSuccess
               : cudaErrorIllegalAddress;
  }
  const LiveArray* array = live_array_for(arrays_, finding.address);
  const bool is_near = array != nullptr && finding.address - array->address + unnoticed_overrun_bytes <
                                               array->bytes.size() + 2 * unnoticed_overrun_bytes;
  return is_near ? cudaSuccess : cudaErrorIllegalAddress;
}

KernelRunner::Footprint KernelRunner::footprint(const KernelLaunch& kernel, const MemoryView& memory) const {
  Footprint found;
  std::set<const LiveArray*> seen;
  for (const std::uint64_t address : kernel.words()) {
    const LiveArray* array = live_array_for(arrays_, address);
    if (array == nullptr || !seen.insert(array).second) continue;
    const auto is_its_on_host = [&](const AllocationPtr& owner) {
      return owner->address == array->address && owner->is_on_host();
    };
    found.bytes += array->bytes.size();
    if (std::ranges::any_of(memory.owners, is_its_on_host)) found.bytes_on_host += array->bytes.size();
  }
  return found;
}

KernelOutcome KernelRunner::run(const KernelLaunch& kernel, const std::shared_ptr<const MemoryView>& memory,
                                const std::stop_token& stop) {
  if (std::exchange(source_, memory).lock() != memory) arrays_ = memory->arrays;
  const auto& [program, launch, function] = kernel;
  const ChildKernels children{code_.file(), limits_, [&](const std::string& symbol) { return code_.program(symbol); }};
  Profile profile = run_with_children(*engine_, program, launch, {.step_limit = ~std::uint64_t{0}}, children, stop);
  const Counts totals = profile.tree ? profile.tree->totals : profile.totals();
  const std::uint64_t warps = profile.tree ? profile.tree->warps : profile.warps;
  const Footprint used = footprint(kernel, *memory);
  KernelOutcome outcome{.output = std::move(profile.output),
                        .duration_ns = timeline::estimate_kernel_ns(totals, warps / launch.warps_per_block(), warps,
                                                                    used.bytes, timing_, used.bytes_on_host)};
  for (const Finding& finding : profile.findings) {
    if (reported_.emplace(finding.kind, finding.source).second)
      channel::append(channel::KernelFinding{dashed_name(finding.kind), finding.severity == Severity::error,
                                             finding.source, finding.instruction ? program->kernel.symbol : "",
                                             finding.message});
    if (outcome.fault != cudaSuccess) continue;
    outcome.fault = error_for(finding, kernel);
    if (finding.failed_condition) outcome.complaint = complaint_of(finding, kernel, code_.file());
  }
  for (const std::string& note : profile.notes)
    if (noted_.insert(note).second)
      channel::append(channel::Note{fmt::format("{}: {}", demangled(program->kernel.symbol), note)});
  // On a GPU it would have hung.
  if (outcome.fault == cudaSuccess && !profile.complete) outcome.fault = cudaErrorLaunchTimeout;
  return outcome;
}

}  // namespace warpscope::runtime
