#pragma once

#include <span>

#include "cpu/state.hpp"

/// What every access does besides moving data: finding its array, and leaving its traces.
namespace warpscope::cpu {

/// The array that an address was derived from, and how far into it the address is. That may be out of bounds.
struct Place {
  std::span<std::byte> array;
  u64 offset = 0;

  bool holds(u64 bytes) const { return offset < array.size() && bytes <= array.size() - offset; }
  /// Whether the first lane may be here and all lanes use `bytes` bytes.
  bool holds(const Spread& spread, u64 bytes) const {
    return Place{array, offset + spread.lowest}.holds(bytes + spread.highest - spread.lowest);
  }
  std::byte* pointer() const { return array.data() + offset; }
};

template <rules::Route route>
Place place_of(const Context& context, Address<route> address, unsigned lane) {
  const Run& run = context.worker->run;
  if constexpr (route == rules::Route::global) {
    const u64 region = ptx::region_of(address);
    if (region < run.regions.size() && !run.regions[region].empty())
      return {run.regions[region], address - ptx::region_base(region)};
    const LiveArray* array = live_array_for(run.inputs.live_arrays, address);
    return array != nullptr ? Place{array->bytes, address - array->address} : Place{};
  } else if constexpr (route == rules::Route::shared) {
    if (ptx::shared_array_of(address) >= run.shared_ranges.size()) return {};
    const SharedRange range = run.shared_ranges[ptx::shared_array_of(address)];
    return {{context.block->shared.data() + range.begin, range.end - range.begin},
            u64{ptx::shared_offset_of(address)} - range.begin};
  } else {
    const u64 bytes = run.inputs.program.kernel.local_bytes;
    return {{context.block->local.data() + context.warp->thread(lane) * bytes, bytes}, u64{address} - ptx::local_base};
  }
}

/// These take an op as address_ops.cpp describes it, and the lanes whose addresses are good.
void stamp_shared(Context& context, const Op& op, u32 mask);
void mark_shown(Context& context, const Op& op, u32 mask);

inline void watch_shared(Context& context, const Op& op, u32 mask) {
  if (op.site.kind() != rules::AccessKind::load || op.site.meets_stores || context.block->unwritten != 0)
    stamp_shared(context, op, mask);
}

/// For lanes that are all in the array of `address`.
inline void watch_global(Context& context, const Op& op, u32 mask, u64 address) {
  Worker& worker = *context.worker;
  const bool writes = op.site.kind() != rules::AccessKind::load;
  const u64 region = ptx::region_of(address);
  // A live array may lie outside all regions.
  if (writes) worker.bytes_written[region % ptx::region_count] += rules::count_lanes(mask) * op.site.bytes();
  if (region == worker.run.shown_region && region != 0 && (writes || worker.run.inputs.options.count_reads))
    mark_shown(context, op, mask);
}

}  // namespace warpscope::cpu
