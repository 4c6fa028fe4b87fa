#pragma once

#include "analysis/rules/counting.hpp"
#include "run.cuh"

/// Probes that go before a memory instruction. Each counts the request and returns the real, generic address for the
/// lane to use, or zero if it takes no part or its address is bad.
namespace warpscope::gpu {

using rules::AccessKind;
using rules::FaultKind;
using rules::Route;
using rules::Site;

__device__ __forceinline__ Site site_of(u64 bits) { return __builtin_bit_cast(Site, bits); }

PROBE u64 cold_conflicts(u64 site, u32 mask, u32 address, u32 log2_phase) {
  return rules::conflicts(DeviceWarp(), site_of(site), mask, own(address), log2_phase);
}

/// rules::wavefronts picks this overload, which keeps the long search out of every pasted probe.
__device__ __forceinline__ u32 conflicts(DeviceWarp /*warp*/, Site site, u32 mask, Own<u32> address,
                                         unsigned log2_phase) {
  return static_cast<u32>(cold_conflicts(__builtin_bit_cast(u64, site), mask, address.value, log2_phase));
}

template <Route route, typename Address>
__device__ __forceinline__ void count(Site site, u32 slot, bool is_on, Address address) {
  const u32 mask = lanes_with(is_on);
  if (!site.is_counted || mask == 0) return;
  const rules::Counter added = tally(site, mask, rules::request_cost<route>(DeviceWarp(), site, mask, own(address)));
  if (!site.follows_block || (added.extra_cost | added.extra_ideal) != 0)
    add_to(slot, added.runs, added.idle_lanes, added.extra_cost, added.extra_ideal);
}

/// Reports what is wrong with a lane's access, if anything. `offset` and `size` place it in its array.
template <typename Size>
__device__ __forceinline__ bool is_allowed(Site site, bool is_on, ptx::Space space, u64 address, Size offset,
                                           Size size) {
  const bool is_inside = offset < size && site.bytes() <= size - offset;
  const bool is_good = is_inside && address % site.bytes() == 0;
  if (is_on && !is_good)
    report(site.instruction, is_inside ? FaultKind::misaligned : FaultKind::out_of_bounds, space, address);
  return is_on && is_good;
}

PROBE void cold_mark_shown(u64 offset, u32 bytes, u32 writes, u32 counts) {
  const rules::Elements elements = rules::elements_of(offset, bytes, run.log2_element_bytes);
  const u32 writer =
      run.ancestor != 0 ? run.ancestor : static_cast<u32>(block_number()) * run.threads + threadIdx.x + 1;
#pragma unroll 1
  for (u64 i = elements.first; i < min(elements.end, run.elements); ++i) {
    if (writes != 0) in_global(run.writers)[i] = writer;
    if (counts != 0 && i >= elements.first_counted) atomicAdd(&in_global(run.touches)[i], 1);
  }
}

__device__ __forceinline__ u64 in_global_memory(Site site, u32 slot, bool is_on, u64 address) {
  count<Route::global>(site, slot, is_on, address);
  const u32 region =
      is_on && ptx::region_of(address) < ptx::region_count ? static_cast<u32>(ptx::region_of(address)) : 0;
  const u64 offset = address - ptx::region_base(region);
  const bool is_valid = is_allowed(site, is_on, ptx::Space::global, address, offset, run.regions[region].bytes);

  const bool writes = site.kind() != AccessKind::load;
  if (writes) {
    const u32 peers = DeviceWarp::match(own(is_valid ? region : 0)).value;
    if (is_valid && region >= ptx::first_buffer_region && own_lane() == rules::first_lane(peers))
      atomicAdd(as_atomic(counter(run.first_buffer_slot + region - ptx::first_buffer_region).runs),
                rules::count_lanes(peers) * site.bytes());
  }
  if (is_valid && region == run.shown_region && (writes || run.counts_reads != 0))
    cold_mark_shown(offset, site.bytes(), writes, run.counts_reads != 0 ? site.kind() != AccessKind::store : writes);
  return is_valid ? reinterpret_cast<u64>(run.regions[region].data) + offset : 0;
}

__device__ __forceinline__ rules::Stamp peek_stamp(const rules::Stamp& stamp) {
  u64 bits;
  asm volatile("ld.relaxed.cta.b64 %0, [%1];" : "=l"(bits) : "l"(&stamp));
  return __builtin_bit_cast(rules::Stamp, bits);
}

/// The whole warp goes round together. Lanes that leave a loop with an atomic in it one by one do not meet again
/// after it, and every later vote then takes the hardware's slow way.
__device__ __forceinline__ rules::Stamp record_stamp(bool is_on, rules::Stamp& stamp, rules::Stamp now) {
  using rules::Stamp;
  constexpr u32 others = Stamp::other_lanes | Stamp::other_warps;
  Stamp old = peek_stamp(stamp);
  do {
    const Stamp next = merged(old, now);
    // Where many threads share a word, the stamp soon says all there is to say.
    is_on &=
        next.clock != old.clock || (old.who & others) == 0 || ((old.who ^ next.who) & (others | Stamp::strong)) != 0;
    const auto expected = __builtin_bit_cast(unsigned long long, old);
    auto found = expected;
    if (is_on)
      found = atomicCAS_block(reinterpret_cast<unsigned long long*>(&stamp), expected,
                              __builtin_bit_cast(unsigned long long, next));
    is_on = found != expected;
    old = __builtin_bit_cast(Stamp, found);
  } while (lanes_with(is_on) != 0);
  return old;
}

__device__ __forceinline__ rules::Shadow* shadow_of(u32 address, u32 checks) {
  return reinterpret_cast<rules::Shadow*>(&scratch() + 1) + (ptx::shared_offset_of(address) >> (checks & 3));
}

/// A lane that takes no part looks at the first piece of shared memory.
__device__ __forceinline__ void check_piece(Site site, bool is_on, u32 address, rules::Stamp now, u32 checks) {
  check_shared(
      site, *shadow_of(is_on ? address : ptx::shared_base(0), checks), now, checks > 3,
      [&](rules::Stamp& stamp, rules::Stamp own) { return record_stamp(is_on, stamp, own); },
      [](const rules::Stamp& stamp) { return peek_stamp(stamp); },
      [&](FaultKind kind, rules::Stamp other) {
        if (is_on) report(site.instruction, kind, ptx::Space::shared, address, __builtin_bit_cast(u64, other));
      });
}

PROBE void cold_check_shared(u64 bits, u32 is_on, u32 address, u32 value, u32 clock, u32 checks) {
  const Site site = site_of(bits);
  const rules::Stamp now = make_stamp(site, threadIdx.x, clock, value);
#pragma unroll 1
  for (u32 byte = 0; byte < site.bytes(); byte += 1U << (checks & 3))
    check_piece(site, is_on != 0, address + byte, now, checks);
}

/// `checks` holds ProbePlan::log2_shadow_bytes, and above it ProbePlan::checks_races.
__device__ __forceinline__ u64 in_shared_memory(Site site, u32 slot, bool is_on, u32 address, u32 value, u32 clock,
                                                u32 checks) {
  count<Route::shared>(site, slot, is_on, address);
  const SharedExtent array = run.shared_arrays[is_on ? min(ptx::shared_array_of(address), ptx::shared_array_limit) : 0];
  const u32 offset = ptx::shared_offset_of(address);
  const bool is_valid = is_allowed(site, is_on, ptx::Space::shared, address, offset - array.begin, array.bytes);

  // A load that cannot race, of memory that has been written, has nothing to report.
  const u32 pieces = site.bytes() >> (checks & 3);
  const rules::Shadow* const shadow = shadow_of(address, checks);
  const auto is_written = [&](u32 piece) { return piece >= pieces || shadow[piece].write.clock != 0; };
  const bool needs_check = is_valid && (site.kind() != AccessKind::load || site.meets_stores || pieces > 4 ||
                                        !(is_written(0) && is_written(1) && is_written(2) && is_written(3)));
  if (lanes_with(needs_check) != 0) {
    if (pieces == 1)
      check_piece(site, needs_check, address, make_stamp(site, threadIdx.x, clock, value), checks);
    else
      cold_check_shared(__builtin_bit_cast(u64, site), needs_check, address, value, clock, checks);
  }
  return is_valid ? reinterpret_cast<u64>(shared_memory + offset) : 0;
}

__device__ __forceinline__ u64 in_local_memory(Site site, u32 slot, bool is_on, u32 address, u64 stack) {
  count<Route::local>(site, slot, is_on, address);
  const u32 offset = address - ptx::local_base;
  return is_allowed(site, is_on, ptx::Space::local, address, offset, run.local_bytes) ? stack + offset : 0;
}

PROBE u64 global_access(u64 site, u32 is_on, u64 address) {
  return in_global_memory(site_of(site), site_of(site).slot, is_on != 0, address);
}

PROBE u64 shared_access(u64 site, u32 is_on, u32 address, u32 value, u32 clock, u32 checks) {
  return in_shared_memory(site_of(site), site_of(site).slot, is_on != 0, address, value, clock, checks);
}

/// The steps of a LoadGroup. The first returns its lowest address, or zero for all lanes if any lane's loads are out
/// of bounds or misaligned. A lane that takes no part gets another's address, so it may load too.
PROBE u64 group_start(u32 mask, u32 address, u32 span_bytes, u32 bytes) {
  const u32 borrowed = __shfl_sync(rules::all_lanes, address, static_cast<int>(rules::first_lane(mask)));
  if (!rules::has_lane(mask, own_lane())) address = borrowed;
  const SharedExtent array = run.shared_arrays[min(ptx::shared_array_of(address), ptx::shared_array_limit)];
  const u32 offset = ptx::shared_offset_of(address) - array.begin;
  const bool is_good = offset < array.bytes && span_bytes <= array.bytes - offset && (address & (bytes - 1)) == 0;
  return __all_sync(rules::all_lanes, is_good) != 0 ? address : 0;
}

/// The generic address of the clock at which it was written.
PROBE u64 group_shadow(u32 address, u32 checks) {
  return reinterpret_cast<u64>(&shadow_of(address, checks)->write.clock);
}

/// Counts the group, and returns the real address of its start. `site_address` is that of LoadGroup::site.
PROBE u64 group_count(u64 site, u32 is_on, u32 site_address, u32 address) {
  count<Route::shared>(site_of(site), site_of(site).slot, is_on != 0, site_address);
  return __cvta_generic_to_shared(shared_memory) + ptx::shared_offset_of(address);
}

PROBE u64 local_access(u64 site, u32 is_on, u32 address, u64 stack) {
  return in_local_memory(site_of(site), site_of(site).slot, is_on != 0, address, stack);
}

PROBE u64 cold_generic_access(u64 bits, u32 is_on, u64 address, u32 value, u32 clock, u32 checks, u64 stack) {
  const Site site = site_of(bits);
  const bool is_shared = is_on != 0 && ptx::region_of(address) == ptx::shared_region;
  const bool is_local = is_on != 0 && ptx::region_of(address) == ptx::local_region && site.kind() != AccessKind::atomic;
  const auto slot = [&](Route route) { return static_cast<u32>(site.slot) + static_cast<u32>(route); };
  const u64 global = in_global_memory(site, slot(Route::global), is_on != 0 && !is_shared && !is_local, address);
  const u64 shared =
      in_shared_memory(site, slot(Route::shared), is_shared, static_cast<u32>(address), value, clock, checks);
  return global | shared | in_local_memory(site, slot(Route::local), is_local, static_cast<u32>(address), stack);
}

/// Goes after the instruction, in the selected block only.
PROBE void cold_log_access(u64 site, u32 is_on, u64 address, u64 pointer, u32 clock) {
  const u32 mask = lanes_with(is_on != 0);
  const u32 faulted = mask & lanes_with(pointer == 0);
  const int place = mask == 0 ? -1 : log_event(site_of(site).instruction, mask, clock, true);
  if (place < 0) return;
  rules::AccessEvent& event = run.accesses[place];
  event.faulted = faulted;
  event.addresses[own_lane()] = address;
  const u32 bytes = pointer == 0 ? 0 : site_of(site).bytes();
  const auto word = [&](u32 i) {
    return 4 * i < bytes ? reinterpret_cast<const volatile u32*>(pointer & ~3ULL)[i] : 0;
  };
  *reinterpret_cast<uint4*>(event.values[own_lane()]) =
      make_uint4(word(0) >> (8 * (pointer & 3)), word(1), word(2), word(3));
}

PROBE void cold_print(u32 is_on, u64 format, u64 arguments, u64 stack, u32 clock) {
  const u32 mask = lanes_with(is_on != 0);
  u32 first = rules::max_prints;
  if (own_lane() == 0 && *static_cast<volatile u32*>(&run.status->prints) <= rules::max_prints)
    first = atomicAdd(&run.status->prints, rules::count_lanes(mask));
  const u32 place = __shfl_sync(rules::all_lanes, first, 0) + rules::count_lanes(mask & rules::lanes_below(own_lane()));
  if (is_on == 0 || place >= rules::max_prints) return;
  rules::Print& call = run.prints[place];
  call.block = block_number();
  call.format = format;
  call.thread = threadIdx.x;
  call.epoch = rules::Clock::epoch(clock);
  const u64 offset = arguments - ptx::window_of(ptx::local_region) - ptx::local_base;
#pragma unroll 1
  for (u32 i = 0; i < sizeof call.arguments; ++i)
    call.arguments[i] = offset < run.local_bytes && offset + i < run.local_bytes
                            ? reinterpret_cast<const std::uint8_t*>(stack)[offset + i]
                            : 0;
}

}  // namespace warpscope::gpu
