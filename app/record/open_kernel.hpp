#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>

#include "analyzer/analyzer.hpp"
#include "gpu/native_kernel.hpp"
#include "timeline/experiment.hpp"
#include "timeline/timing.hpp"

namespace warpscope::record {

/// The name of the subcommand that calls `run_as_child`.
inline constexpr const char* child_command = "run-experiment";

/// One launch of a user's kernel, checked by an engine and so fit to run in an experiment.
class OpenKernel {
 public:
  /// Its duration is measured where `gpu` is given, else estimated from its counts for the profile.
  /// Throws InputError, also for a launch with an error finding.
  OpenKernel(const Analysis& analysis, const gpu::Gpu* gpu, const timeline::TimingProfile& profile,
             const std::stop_token& stop);

  const timeline::UserKernel& facts() const { return facts_; }

  /// Runs the experiment with the real kernel, in a child process since a kernel without probes may fault or hang.
  /// It needs to have been made with a GPU.
  timeline::Trace run(const timeline::Experiment& experiment, bool cuda_events, const std::stop_token& stop) const;

 private:
  timeline::UserKernel facts_;
  std::optional<gpu::NativeJob> job_;
};

/// The child's side: it finds its orders in the folder, and leaves the trace there.
void run_as_child(const std::filesystem::path& folder);

}  // namespace warpscope::record
