#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>

#include "analysis/engine.hpp"
#include "gpu/handles.hpp"
#include "gpu/probe_state.hpp"

namespace warpscope::gpu {

/// A probed kernel, ready to run over a range of the user's blocks.
struct SlicedLaunch {
  cudaKernel_t kernel = nullptr;
  std::uint32_t threads = 0;
  std::uint32_t shared_bytes = 0;
  std::uint64_t first_block = 0;
  std::uint64_t end_block = 0;
  /// The first slice's blocks, at least as many as are resident together, and the most that the scratch has room for.
  std::uint64_t smallest_slice = 0;
  std::uint64_t largest_slice = 0;

  /// Device addresses.
  RunConstants* constants = nullptr;
  RunStatus* status = nullptr;
  std::byte* scratch = nullptr;
  std::size_t scratch_bytes_per_block = 0;

  /// A slice that takes longer is stopped with a finding.
  std::chrono::duration<double> time_limit{};
  std::atomic<float>* progress = nullptr;
};

/// Runs a grid in slices short enough to leave the GPU to a display in between, and can stop one that is running.
class SliceRunner {
 public:
  /// Returns when the stream is idle.
  void run(const SlicedLaunch& launch, cudaStream_t stream, const std::stop_token& stop);

 private:
  /// Says whether the run goes on.
  bool wait(const SlicedLaunch& launch, cudaStream_t stream, const std::stop_token& stop);

  struct Mailbox {
    StopReason to_device;
    StopReason from_device;
  };

  Stream signals_ = make_stream();
  PinnedMemory mailbox_ = allocate_pinned(sizeof(Mailbox));
};

}  // namespace warpscope::gpu
