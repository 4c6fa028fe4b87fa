#pragma once

#include <cstdint>
#include <vector>

#include "analysis/launch_tree.hpp"
#include "analysis/recording.hpp"
#include "analysis/regions.hpp"
#include "ptx/device_runtime.hpp"

/// The host's side of ptx/device_runtime.hpp.
namespace warpscope {

InitialRegion empty_launch_queue();
/// A heap that hands out `limit` bytes. Its region is larger, since a block is rounded up and keeps its size for good.
InitialRegion empty_heap(std::uint64_t limit);

/// The part of the queue's region that a grid has filled.
Bytes read_launch_queue(const MemoryReader& read);

struct DeviceLaunch {
  std::uint64_t kernel = 0;
  Dim3 grid;
  Dim3 block;
  std::uint32_t shared_bytes = 0;
  /// There may be more bytes than the kernel has parameters.
  Bytes parameters;
  TreeLaunch::Stream stream = TreeLaunch::Stream::block_default;
  ptx::Location source;
  std::uint64_t by_block = 0;
  std::uint32_t by_thread = 0;
};

struct AskedLaunches {
  /// In an order that their streams allow: where possible block by block, so that it is the same in every run.
  std::vector<DeviceLaunch> launches;
  /// Those that found the queue full.
  std::uint64_t lost = 0;
};

/// A kernel can store anything in its queue, so nothing in the result is known to be valid.
AskedLaunches asked_launches(const Bytes& queue);

}  // namespace warpscope
