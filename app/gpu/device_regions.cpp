#include "gpu/device_regions.hpp"

#include <algorithm>
#include <utility>

#include "gpu/cuda_call.hpp"

namespace warpscope::gpu {

void DeviceRegions::restore(const std::vector<InitialRegion>& initial, cudaStream_t stream) {
  std::erase_if(copies_,
                [&](const auto& copy) { return std::ranges::count(initial, copy.first, &InitialRegion::region) == 0; });
  for (const InitialRegion& region : initial) reset(region, stream);
}

void DeviceRegions::extend(const std::vector<InitialRegion>& initial, cudaStream_t stream) {
  for (const InitialRegion& region : initial)
    if (region.is_per_grid || !copies_.contains(region.region)) reset(region, stream);
}

void DeviceRegions::reset(const InitialRegion& initial, cudaStream_t stream) {
  const auto& [region, bytes, contents, is_per_grid] = initial;
  Copy& copy = copies_[region];
  const bool is_uploaded = std::exchange(copy.source, nullptr) == contents;
  const std::size_t given = std::min(bytes, contents->size());
  copy.region = {};
  copy.region = {copy.working.fit(bytes), bytes};
  std::byte* const pristine = copy.pristine.fit(given);
  if (!is_uploaded) check(cudaMemcpyAsync(pristine, contents->data(), given, cudaMemcpyHostToDevice, stream));
  check(cudaMemcpyAsync(copy.region.data, pristine, given, cudaMemcpyDeviceToDevice, stream));
  if (given < bytes && !is_per_grid) check(cudaMemsetAsync(copy.region.data + given, 0, bytes - given, stream));
  copy.source = contents;
}

Region DeviceRegions::operator[](std::uint64_t region) const {
  const auto copy = copies_.find(region);
  return copy == copies_.end() ? Region{} : copy->second.region;
}

std::size_t DeviceRegions::read(std::uint64_t address, std::span<std::byte> out, cudaStream_t stream) const {
  const Region region = (*this)[ptx::region_of(address)];
  const std::uint64_t offset = address - ptx::region_base(ptx::region_of(address));
  if (offset >= region.bytes) return 0;
  const std::size_t count = std::min(out.size(), region.bytes - offset);
  check(cudaMemcpyAsync(out.data(), region.data + offset, count, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  return count;
}

}  // namespace warpscope::gpu
