#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "analysis/capture.hpp"
#include "watch/program.hpp"

namespace warpscope::watch {

/// What a program had made when it launched a kernel.
struct Belongings {
  explicit Belongings(const Program& program);

  /// Sizes by address.
  std::map<std::uint64_t, std::uint64_t> allocations;
  std::vector<Variable> variables;
  std::set<cudaTextureObject_t> textures;
  std::set<cudaSurfaceObject_t> surfaces;
};

/// Adds the variables, and all that they and the capture's parameters reach. With no types at hand, any word that
/// points into an allocation counts as a pointer, and any that equals a handle as that handle; a mistake costs only
/// room. What is copied is added to `spent_bytes`. Throws InputError, also before that would pass the limit.
void capture_memory(Capture& capture, Belongings belongings, std::atomic<std::uint64_t>& spent_bytes,
                    std::uint64_t limit_bytes);

}  // namespace warpscope::watch
