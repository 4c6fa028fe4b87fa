#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/launch.hpp"
#include "ptx/kernel.hpp"

namespace warpscope {

/// One region of global memory as every run must find it.
struct InitialRegion {
  std::uint32_t region = 0;
  std::uint64_t bytes = 0;
  /// The leading bytes; the rest is zero. An engine may keep its copy for as long as this pointer stays the same.
  std::shared_ptr<const Bytes> contents;
  /// It belongs to one grid, so it starts afresh even where other memory lives on. Only `contents` need be restored.
  bool is_per_grid = false;
};

std::vector<InitialRegion> buffer_regions(const Launch& launch);
/// What the driver would give the grid: its parameters, its barrier, its queue of launches and the heap.
std::vector<InitialRegion> system_regions(const ptx::Kernel& kernel, const Launch& launch);
/// Both of those, and the kernel's variables.
std::vector<InitialRegion> initial_regions(const ptx::Kernel& kernel, const Launch& launch);

/// The value of a special register that is the same for every thread of the launch.
std::uint32_t launch_constant(ptx::Special special, const ptx::Kernel& kernel, const Launch& launch);

/// Whether the kernel waits for its whole grid, as `this_grid().sync()` does.
bool syncs_grid(const ptx::Kernel& kernel);

}  // namespace warpscope
