#include "gpu/slices.hpp"

#include <algorithm>
#include <thread>

#include "gpu/cuda_call.hpp"

namespace warpscope::gpu {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::duration<double> wanted_slice = 10ms;
/// Later blocks may be much slower than the first.
constexpr double max_growth = 32;

}  // namespace

bool SliceRunner::wait(const SlicedLaunch& launch, cudaStream_t stream, const std::stop_token& stop) {
  auto& mailbox = *reinterpret_cast<Mailbox*>(mailbox_.get());
  check(
      cudaMemcpyAsync(&mailbox.from_device, &launch.status->stop, sizeof(StopReason), cudaMemcpyDeviceToHost, stream));
  const Clock::time_point started = Clock::now();
  mailbox.to_device = StopReason::none;
  cudaError_t state = cudaSuccess;
  while ((state = cudaStreamQuery(stream)) == cudaErrorNotReady) {
    const Clock::duration waited = Clock::now() - started;
    if (mailbox.to_device == StopReason::none && (stop.stop_requested() || waited > launch.time_limit))
      mailbox.to_device = stop.stop_requested() ? StopReason::cancelled : StopReason::timed_out;
    // Repeated, since the stream may not yet have cleared the flag for this run.
    if (mailbox.to_device != StopReason::none) {
      check(cudaMemcpyAsync(&launch.status->stop, &mailbox.to_device, sizeof(StopReason), cudaMemcpyHostToDevice,
                            signals_.get()));
      check(cudaStreamSynchronize(signals_.get()));
    }
    if (waited > 5ms) std::this_thread::sleep_for(100us);
  }
  check(state);
  return mailbox.from_device == StopReason::none && mailbox.to_device == StopReason::none && !stop.stop_requested();
}

void SliceRunner::run(const SlicedLaunch& launch, cudaStream_t stream, const std::stop_token& stop) {
  std::uint64_t size = launch.smallest_slice;
  for (std::uint64_t first = launch.first_block; first < launch.end_block;) {
    const auto blocks = static_cast<unsigned>(std::min(size, launch.end_block - first));
    const Clock::time_point started = Clock::now();
    check(cudaMemcpyAsync(&launch.constants->first_block, &first, sizeof first, cudaMemcpyHostToDevice, stream));
    if (launch.scratch_bytes_per_block > 0)
      check(cudaMemsetAsync(launch.scratch, 0, blocks * launch.scratch_bytes_per_block, stream));
    check(cudaLaunchKernel(launch.kernel, blocks, launch.threads, nullptr, launch.shared_bytes, stream));
    if (!wait(launch, stream, stop)) return;

    first += blocks;
    if (launch.progress != nullptr) *launch.progress = static_cast<float>(first) / static_cast<float>(launch.end_block);
    const double growth = std::min(max_growth, wanted_slice / (Clock::now() - started));
    size = std::clamp(static_cast<std::uint64_t>(blocks * growth), launch.smallest_slice, launch.largest_slice);
  }
}

}  // namespace warpscope::gpu
