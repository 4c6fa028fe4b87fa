#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "analysis/regions.hpp"
#include "gpu/probe_state.hpp"
#include "gpu/reserve.hpp"

namespace warpscope::gpu {

/// A launch's global memory on the device. Each region is uploaded once, and copied afresh for every run.
class DeviceRegions {
 public:
  void restore(const std::vector<InitialRegion>& initial, cudaStream_t stream);
  /// Keeps what there is, apart from what belongs to one grid, and adds the rest.
  void extend(const std::vector<InitialRegion>& initial, cudaStream_t stream);
  /// Empty for a region that does not exist.
  Region operator[](std::uint64_t region) const;
  /// Copies from an address as the kernel sees it, and returns how many bytes exist there.
  std::size_t read(std::uint64_t address, std::span<std::byte> out, cudaStream_t stream) const;

 private:
  struct Copy {
    std::shared_ptr<const Bytes> source;
    DeviceReserve pristine;
    DeviceReserve working;
    Region region{};
  };

  void reset(const InitialRegion& initial, cudaStream_t stream);

  std::map<std::uint64_t, Copy> copies_;
};

}  // namespace warpscope::gpu
