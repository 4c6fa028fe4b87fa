#include "cpu/host_regions.hpp"

#include <algorithm>
#include <utility>

namespace warpscope::cpu {

void HostRegions::reset(const InitialRegion& initial) {
  Copy& copy = copies_[initial.region];
  if (copy.source == initial.contents && copy.bytes == initial.bytes) return;
  const std::size_t given = std::min(initial.bytes, initial.contents->size());
  const bool must_clear = given < initial.bytes && !initial.is_per_grid;
  copy.source = nullptr;
  if (std::exchange(copy.bytes, 0) != initial.bytes || must_clear) copy.storage.reset(initial.bytes);
  std::copy_n(initial.contents->begin(), given, copy.storage.data());
  copy.source = initial.contents;
  copy.bytes = initial.bytes;
}

void HostRegions::restore(const std::vector<InitialRegion>& initial) {
  std::erase_if(copies_,
                [&](const auto& copy) { return std::ranges::count(initial, copy.first, &InitialRegion::region) == 0; });
  for (const InitialRegion& region : initial) reset(region);
}

void HostRegions::extend(const std::vector<InitialRegion>& initial) {
  for (const InitialRegion& region : initial)
    if (region.is_per_grid || !copies_.contains(region.region)) reset(region);
}

void HostRegions::mark_written(u32 region) {
  if (const auto copy = copies_.find(region); copy != copies_.end()) copy->second.source = nullptr;
}

std::span<const std::span<std::byte>> HostRegions::table(std::span<const LiveArray> arrays) {
  std::ranges::fill(table_, std::span<std::byte>());
  for (const LiveArray& array : arrays)
    if (array.has_region()) table_[ptx::region_of(array.address)] = array.bytes;
  for (auto& [region, copy] : copies_) table_[region] = {copy.storage.data(), copy.bytes};
  return table_;
}

}  // namespace warpscope::cpu
