#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "channel/job.hpp"
#include "channel/stack.hpp"

/// A library between a user's program and the CUDA runtime, NVIDIA's or ours. It keeps track of what the program has
/// made, and finds its mistakes. Runtime calls made from here go straight through.
namespace warpscope::watch {

enum class MemoryKind : std::uint8_t { device, managed, pinned, registered };

struct Allocation {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  MemoryKind kind = MemoryKind::device;
  channel::Stack made_at{};
};

struct Variable {
  std::string symbol;
  std::uint64_t bytes = 0;
  /// What cudaMemcpyFromSymbol takes. For a `__managed__` variable, the place of a pointer to it.
  const void* handle = nullptr;
  bool is_managed = false;
};

struct KernelLaunch {
  const channel::KernelFacts& kernel;
  dim3 grid;
  dim3 block;
  void** arguments = nullptr;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

struct Program {
  /// Guards the rest. It is not held while the runtime works.
  std::recursive_mutex mutex;
  /// By address.
  std::map<std::uint64_t, Allocation> allocations;
  /// By host function, and by cudaKernel_t.
  std::map<const void*, const channel::KernelFacts*> kernels;
  std::vector<Variable> variables;
  std::set<cudaTextureObject_t> textures;
  std::set<cudaSurfaceObject_t> surfaces;

  /// The allocation that holds the address, else one that ends at it.
  const Allocation* allocation_at(std::uint64_t address) const {
    const auto next = allocations.upper_bound(address);
    if (next == allocations.begin()) return nullptr;
    const Allocation& nearest = std::prev(next)->second;
    return address - nearest.address <= nearest.bytes ? &nearest : nullptr;
  }
};

/// Never destroyed.
inline Program& program() {
  static Program& only = *new Program;
  return only;
}

/// Whether this thread's calls are ours, and so not watched.
inline thread_local bool is_inside = false;

/// Null for a function that the runtime behind us lacks.
template <typename Function>
Function* from_runtime(std::string_view name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, std::string(name).c_str()));
}

inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

}  // namespace warpscope::watch
