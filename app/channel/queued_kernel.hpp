#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/launch.hpp"

/// What the CPU runtime offers beyond NVIDIA's: a look at memory just before a kernel runs, which the program cannot
/// notice as it would a synchronize.
namespace warpscope::channel {

struct QueuedKernel {
  std::string_view symbol;
  Dim3 grid;
  Dim3 block;
  std::uint32_t shared_bytes = 0;
  std::vector<std::span<const std::byte>> parameters;
  int device = 0;
  /// The host thread, as the timeline numbers it.
  std::uint16_t thread = 0;
};

/// It is told of each kernel that goes into a stream, from a graph too, and must not call the runtime. What it returns,
/// if anything, is run on the device's thread just before the kernel. Copies made there are done at once, and leave no
/// trace.
using KernelWatcher = std::function<void()> (*)(const QueuedKernel&);

}  // namespace warpscope::channel

extern "C" void __cudaWatchQueuedKernels(warpscope::channel::KernelWatcher watcher);
