#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "analysis/live_memory.hpp"
#include "analysis/regions.hpp"
#include "cpu/state.hpp"

namespace warpscope::cpu {

/// The global memory that the engine itself holds.
class HostRegions {
 public:
  /// Makes these all that there is. One that no run has written since it was restored is not copied again.
  void restore(const std::vector<InitialRegion>& initial);
  /// Keeps what there is, apart from what belongs to one grid, and adds the rest.
  void extend(const std::vector<InitialRegion>& initial);
  void mark_written(u32 region);

  /// By region, with those of `arrays` that have one. Those that do not exist are empty.
  std::span<const std::span<std::byte>> table(std::span<const LiveArray> arrays);

 private:
  struct Copy {
    /// Null once it may differ from that.
    std::shared_ptr<const Bytes> source;
    Storage storage;
    u64 bytes = 0;
  };

  void reset(const InitialRegion& initial);

  std::map<u32, Copy> copies_;
  std::vector<std::span<std::byte>> table_{ptx::region_count};
};

}  // namespace warpscope::cpu
