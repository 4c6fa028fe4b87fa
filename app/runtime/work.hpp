#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <variant>

#include "analysis/launch.hpp"
#include "analysis/program.hpp"
#include "runtime/memory.hpp"
#include "timeline/plan.hpp"

/// What a stream or a graph can be given to do, checked and ready to run.
namespace warpscope::runtime {

/// One side of a copy.
struct Box {
  std::byte* first = nullptr;
  std::uint64_t pitch = 0;
  std::uint64_t slice_pitch = 0;
  /// Null for pageable memory and arrays.
  AllocationPtr allocation;
  /// An array's texels, or a staged copy of pageable memory.
  std::shared_ptr<void> storage;
  bool is_array = false;

  bool is_pageable() const { return !allocation && !is_array; }
  bool is_on_host() const { return is_pageable() || (allocation && allocation->is_on_host()); }
  /// From the first byte to just past the last. Widths are in bytes.
  std::uint64_t reach(cudaExtent extent) const {
    return (extent.depth - 1) * slice_pitch + (extent.height - 1) * pitch + extent.width;
  }
};

struct Copy {
  Box to;
  Box from;
  cudaExtent extent{};

  void run() const;
};

struct Fill {
  Box to;
  cudaExtent extent{};
  std::uint32_t value = 0;
  unsigned element_bytes = 1;

  void run() const;
};

struct KernelLaunch {
  std::shared_ptr<const Program> program;
  Launch launch;
  const void* function = nullptr;

  /// Each aligned eight bytes of the arguments: whatever could be a pointer.
  std::vector<std::uint64_t> words() const;
};

struct HostCall {
  std::function<void(cudaError_t)> run;
  /// False for one that is told of an earlier fault instead.
  bool is_skipped_after_fault = true;
};

/// It moves nothing here, and only takes time.
struct Prefetch {
  bool to_device = true;
  std::uint64_t bytes = 0;
};

struct Release {
  AllocationPtr allocation;
};

using Work = std::variant<std::monostate, KernelLaunch, Copy, Fill, HostCall, Prefetch, Release>;

/// What a timeline shows for it, if anything.
std::optional<timeline::Step> step_for(const Work& work);

inline bool is_empty(cudaExtent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

}  // namespace warpscope::runtime
