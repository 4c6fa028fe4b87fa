#pragma once

#include <set>
#include <stop_token>
#include <string>

#include "analysis/device.hpp"
#include "analysis/engine.hpp"
#include "runtime/code.hpp"
#include "runtime/work.hpp"
#include "timeline/timing.hpp"

namespace warpscope::runtime {

struct KernelOutcome {
  /// The error that a GPU would have raised.
  cudaError_t fault = cudaSuccess;
  std::string output;
  /// For standard error.
  std::string complaint;
  /// An estimate for a GPU.
  std::int64_t duration_ns = 0;
};

/// Runs one device's kernels on the CPU engine, and reports their findings.
class KernelRunner {
 public:
  KernelRunner(Code& code, const DeviceLimits& limits, const timeline::TimingProfile& timing);

  /// Throws Cancelled, and InputError for what the engine does not run.
  KernelOutcome run(const KernelLaunch& kernel, const std::shared_ptr<const MemoryView>& memory,
                    const std::stop_token& stop);

 private:
  /// The size of the allocations that a launch's arguments point to.
  struct Footprint {
    std::uint64_t bytes = 0;
    std::uint64_t bytes_on_host = 0;
  };

  cudaError_t error_for(const Finding& finding, const KernelLaunch& kernel) const;
  Footprint footprint(const KernelLaunch& kernel, const MemoryView& memory) const;

  Code& code_;
  const DeviceLimits& limits_;
  const timeline::TimingProfile& timing_;
  /// The engine's, and where they were copied from.
  std::vector<LiveArray> arrays_;
  std::weak_ptr<const MemoryView> source_;
  std::unique_ptr<Engine> engine_;
  std::set<std::pair<FindingKind, ptx::Location>> reported_;
  std::set<std::string> noted_;
};

}  // namespace warpscope::runtime
