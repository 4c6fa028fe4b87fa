#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/device.hpp"
#include "analysis/engine.hpp"

/// Dynamic parallelism, for any engine. A kernel cannot wait for the grids that it launches, so they may all run after
/// it has ended. They do so one at a time, each followed by its own descendants, and a grid's tail launches last.
namespace warpscope {

struct TreeLaunch {
  enum class Stream : std::uint8_t { block_default, created, tail, fire_and_forget };

  /// The kernel's name without its parameters, or "cudaMemcpyAsync" or "cudaMemsetAsync".
  std::string name;
  Dim3 grid;
  Dim3 block;
  std::uint32_t shared_bytes = 0;

  /// Indexes LaunchTree::launches. These say nothing for the first, which the host launched.
  std::uint32_t parent = 0;
  std::uint32_t depth = 0;
  Stream stream = Stream::block_default;
  /// The line, block and thread of the parent that launched it.
  ptx::Location source;
  std::uint64_t by_block = 0;
  std::uint32_t by_thread = 0;

  /// Why it did not run, if it did not.
  std::string failure;
  std::uint32_t errors = 0;
  /// Its own grid's.
  std::uint64_t warps = 0;
  Counts totals;
};

struct LaunchTree {
  static constexpr std::size_t max_listed = 10'000;

  /// In the order in which they ran, so each is followed by its descendants. Later ones are counted, not listed.
  std::vector<TreeLaunch> launches;
  /// Over the whole tree, the first launch included.
  std::uint64_t count = 0;
  std::uint32_t depth = 0;
  std::uint64_t warps = 0;
  Counts totals;
};

/// Where the kernels come from that a kernel may launch.
struct ChildKernels {
  /// The file that the first kernel is in.
  const ptx::File& file;
  const DeviceLimits& device;
  /// It is asked once for each symbol in a tree.
  std::function<std::shared_ptr<const Program>(const std::string& symbol)> program;
};

/// Engine::run, and then every grid that descends from the launch. The counts, heat and log are the first grid's; the
/// findings, output, bytes written and time are the whole tree's, and Profile::tree has the rest. A descendant's
/// finding names its launch, and is placed on the thread of the first grid from which it descends.
/// A tree may have one launch for each 1,024 of RunOptions::step_limit.
Profile run_with_children(Engine& engine, const std::shared_ptr<const Program>& program, const Launch& launch,
                          const RunOptions& options, const ChildKernels& children, const std::stop_token& stop);

/// "child<<<(2, 2), 32>>>"
std::string launch_text(const TreeLaunch& launch);
/// "line 9, thread 3 of block (0, 1), tail launch", for a launch other than the first.
std::string origin_text(const LaunchTree& tree, const TreeLaunch& launch);

}  // namespace warpscope
