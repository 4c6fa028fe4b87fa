#include <algorithm>

#include "analysis/rules/counting.hpp"
#include "analysis/rules/host_warp.hpp"
#include "cpu/decoder.hpp"
#include "cpu/state.hpp"

/// The first half of every access: turn the lanes' addresses into pointers, suppress the bad ones, and count.
/// The op has the address's base in refs[1], its offset in `value`, and the stored value in refs[2].
namespace warpscope::cpu {
namespace {

using rules::AccessKind;
using rules::FaultKind;
using rules::Route;
using rules::Site;

alignas(16) std::array<std::byte, 16> zeros;

template <Route route>
using Address = std::conditional_t<route == Route::global, u64, u32>;

constexpr ptx::Space space_of(Route route) {
  return route == Route::global ? ptx::Space::global : route == Route::shared ? ptx::Space::shared : ptx::Space::local;
}

/// The array that an address was derived from, and how far into it the address is. That may be out of bounds.
struct Place {
  std::span<std::byte> array;
  u64 offset = 0;

  bool holds(u64 bytes) const { return offset < array.size() && bytes <= array.size() - offset; }
};

template <Route route>
Place place_of(const Context& context, Address<route> address, unsigned lane) {
  const Run& run = context.worker->run;
  if constexpr (route == Route::global) {
    const u64 region = ptx::region_of(address);
    if (region < run.regions.size() && !run.regions[region].empty())
      return {run.regions[region], address - ptx::region_base(region)};
    const LiveArray* array = live_array_for(run.inputs.live_arrays, address);
    return array != nullptr ? Place{array->bytes, address - array->address} : Place{};
  } else if constexpr (route == Route::shared) {
    if (ptx::shared_array_of(address) >= run.shared_ranges.size()) return {};
    const SharedRange range = run.shared_ranges[ptx::shared_array_of(address)];
    return {{context.block->shared.data() + range.begin, range.end - range.begin},
            u64{ptx::shared_offset_of(address)} - range.begin};
  } else {
    const u64 bytes = run.inputs.program.kernel.local_bytes;
    return {{context.block->local.data() + context.warp->thread(lane) * bytes, bytes}, u64{address} - ptx::local_base};
  }
}

[[gnu::noinline]] void report(Context& context, Site site, unsigned lane, rules::Fault fault) {
  context.worker->report(*context.block, context.warp->thread(lane), site.instruction, fault);
}

/// Null where the lanes are too far apart to have one.
template <Route route>
Pattern* pattern_of(Worker& worker, Site site, u32 mask, const Lanes<Address<route>>& addresses) {
  using Signed = std::make_signed_t<Address<route>>;
  const Address<route> first = addresses[rules::first_lane(mask)];
  Lanes<s32> deltas;
  Address<route> far = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    const auto delta = (addresses[lane] - first) & -Signed{(mask & lane_bits[lane]) != 0};
    deltas[lane] = static_cast<s32>(delta);
    far |= (delta + (1U << 30)) >> 31;
  }
  if (far != 0) return nullptr;

  const u32 kind =
      1 + (static_cast<u32>(route) << 1 | site.kind_code << 3 | site.log2_bytes << 5 | site.log2_counted_bytes << 8 |
           (site.counted_offset & 31) << 11 | site.is_constant << 16 | site.is_matrix << 17);
  const u32 digest =
      (mask + kind * 0x10001 + deltas[1] * 0x3779b1 + deltas[16] * 0x85ebca6b + deltas[31] * 0xc2b2ae35) * 0x9e3779b1;
  Pattern& pattern = worker.patterns[digest >> 24];
  u32 difference = (pattern.mask ^ mask) | (pattern.kind ^ kind);
  for (unsigned lane = 0; lane < 32; ++lane) difference |= pattern.deltas[lane] ^ deltas[lane];
  if (difference == 0) return &pattern;

  pattern = {.deltas = deltas, .mask = mask, .kind = kind};
  u32 all_bits = 0;
  u32 gaps = ~mask;
  for (unsigned lane = 0; lane < 32; ++lane) {
    pattern.lowest = std::min(pattern.lowest, deltas[lane]);
    pattern.highest = std::max(pattern.highest, deltas[lane]);
    all_bits |= deltas[lane];
    gaps |= deltas[lane] ^ lane << site.log2_bytes;
  }
  pattern.is_aligned = all_bits % site.bytes() == 0;
  pattern.is_dense = gaps == 0;
  return &pattern;
}

template <Route route>
[[gnu::noinline]] rules::Cost cost_of(Site site, u32 mask, const Lanes<Address<route>>& addresses) {
  return rules::request_cost<route>(rules::HostWarp(), site, mask, addresses);
}

template <Route route>
void count(Worker& worker, Site site, u32 slot, u32 mask, const Lanes<Address<route>>& addresses, Pattern* pattern) {
  rules::Cost cost{1, 1};
  if (pattern != nullptr) {
    Pattern::Cost& known = pattern->costs[addresses[rules::first_lane(mask)] % 32];
    if (known.actual == 0) {
      cost = cost_of<route>(site, mask, addresses);
      known = {static_cast<u8>(cost.actual), static_cast<u8>(cost.ideal)};
    }
    cost = {known.actual, known.ideal};
  } else if (route != Route::local) {
    cost = cost_of<route>(site, mask, addresses);
  }
  worker.counters[slot] += rules::tally(site, mask, cost);
}

/// The common case: every lane is inside one array.
template <Route route>
bool point_all(Context& context, Site site, const Pattern& pattern, Address<route> first) {
  const Place place = place_of<route>(context, first, 0);
  if (!pattern.is_aligned || first % site.bytes() != 0 ||
      !Place{place.array, place.offset + pattern.lowest}.holds(u64{site.bytes()} + pattern.highest - pattern.lowest))
    return false;
  std::byte* const base = place.array.data() + place.offset;
  for (unsigned lane = 0; lane < 32; ++lane) context.request.pointers[lane] = base + pattern.deltas[lane];
  context.request.valid = pattern.mask;
  context.request.is_dense = pattern.is_dense;
  return true;
}

template <Route route>
void point_each(Context& context, Site site, u32 mask, const Lanes<Address<route>>& addresses) {
  for_each_lane(mask, [&](unsigned lane) {
    const Place place = place_of<route>(context, addresses[lane], lane);
    if (const bool is_inside = place.holds(site.bytes()); is_inside && addresses[lane] % site.bytes() == 0) {
      context.request.pointers[lane] = place.array.data() + place.offset;
      context.request.valid |= 1U << lane;
    } else {
      report(context, site, lane,
             {.address = addresses[lane],
              .kind = is_inside ? FaultKind::misaligned : FaultKind::out_of_bounds,
              .space = space_of(route)});
    }
  });
}

void clear(Request& request) {
  request.pointers.fill(zeros.data());
  request.valid = 0;
  request.is_dense = false;
}

template <AccessKind kind>
void check_lanes(Context& context, const Op& op, u32 mask, const Lanes<u32>& addresses) {
  Block& block = *context.block;
  const ProbePlan& plan = context.worker->run.kernel.plan;
  Site site = op.site;
  site.kind_code = static_cast<unsigned>(kind);
  const unsigned shift = plan.log2_shadow_bytes;
  const u32 pieces = site.bytes() >> shift;
  const bool checks_races = plan.checks_races;
  const u32* values = context.at<u32>(op.refs[2]);
  rules::Shadow* const shadow = block.shadow.data();
  const Warp& warp = *context.warp;
  std::size_t first_writes = 0;
  const auto record = [&](rules::Stamp& stamp, rules::Stamp now) {
    first_writes += kind != AccessKind::load && stamp.clock == 0;
    return std::exchange(stamp, merged(stamp, now));
  };
  for_each_lane(mask, [&](unsigned lane) {
    const rules::Stamp now = make_stamp(site, warp.thread(lane), warp.clocks[lane], values[lane]);
    for (u32 piece = 0; piece < pieces; ++piece) {
      check_shared(site, shadow[(ptx::shared_offset_of(addresses[lane]) >> shift) + piece], now, checks_races, record,
                   std::identity(), [&](FaultKind fault, rules::Stamp other) {
                     report(context, site, lane,
                            {.address = addresses[lane] + (piece << shift),
                             .detail = std::bit_cast<u64>(other),
                             .kind = fault,
                             .space = ptx::Space::shared});
                   });
    }
  });
  block.unwritten -= first_writes;
}

void watch_shared(Context& context, const Op& op, u32 mask, const Lanes<u32>& addresses) {
  if (op.site.kind() == AccessKind::store) return check_lanes<AccessKind::store>(context, op, mask, addresses);
  if (op.site.kind() == AccessKind::atomic) return check_lanes<AccessKind::atomic>(context, op, mask, addresses);
  if (op.site.meets_stores || context.block->unwritten != 0)
    check_lanes<AccessKind::load>(context, op, mask, addresses);
}

[[gnu::noinline]] void mark_shown(Context& context, Site site, u32 mask, const Lanes<u64>& addresses) {
  const Run& run = context.worker->run;
  const bool writes = site.kind() != AccessKind::load;
  const bool counts = run.inputs.options.count_reads ? site.kind() != AccessKind::store : writes;
  const std::optional<u32> ancestor = run.inputs.options.ancestor;
  const auto first_thread =
      static_cast<u32>(context.block->number * run.inputs.launch.block.count() + context.warp->thread(0));
  for_each_lane(mask, [&](unsigned lane) {
    if (ptx::region_of(addresses[lane]) != run.shown_region) return;
    const rules::Elements elements =
        rules::elements_of(addresses[lane] - ptx::region_base(run.shown_region), site.bytes(), run.log2_element_bytes);
    for (u64 i = elements.first; i < std::min(elements.end, run.writers.size()); ++i) {
      if (writes)
        std::atomic_ref(run.writers[i]).store(ancestor.value_or(first_thread + lane + 1), std::memory_order_relaxed);
      if (counts && i >= elements.first_counted)
        std::atomic_ref(run.touches[i]).fetch_add(1, std::memory_order_relaxed);
    }
  });
}

void watch_global(Context& context, Site site, u32 mask, const Lanes<u64>& addresses, bool is_one_array) {
  Worker& worker = *context.worker;
  const bool writes = site.kind() != AccessKind::load;
  // A live array may lie outside all regions.
  const auto region = [&](unsigned lane) { return ptx::region_of(addresses[lane]) % ptx::region_count; };
  if (writes && is_one_array)
    worker.bytes_written[region(rules::first_lane(mask))] += rules::count_lanes(mask) * site.bytes();
  if (writes && !is_one_array)
    for_each_lane(mask, [&](unsigned lane) { worker.bytes_written[region(lane)] += site.bytes(); });
  const u32 shown = worker.run.shown_region;
  if (shown != 0 && (writes || worker.run.inputs.options.count_reads) &&
      (!is_one_array || region(rules::first_lane(mask)) == shown))
    mark_shown(context, site, mask, addresses);
}

/// `is_alone` is false for one of several routes that a generic access takes at once.
template <Route route>
void resolve(Context& context, const Op& op, u32 slot, u32 mask, const Lanes<Address<route>>& addresses,
             bool is_alone) {
  Pattern* pattern = route == Route::local ? nullptr : pattern_of<route>(*context.worker, op.site, mask, addresses);
  if (op.site.is_counted) count<route>(*context.worker, op.site, slot, mask, addresses, pattern);
  const bool is_one_array = is_alone && pattern != nullptr &&
                            point_all<route>(context, op.site, *pattern, addresses[rules::first_lane(mask)]);
  if (!is_one_array) {
    if (is_alone) clear(context.request);
    point_each<route>(context, op.site, mask, addresses);
  }
  if constexpr (route == Route::shared) watch_shared(context, op, mask & context.request.valid, addresses);
  if constexpr (route == Route::global)
    watch_global(context, op.site, mask & context.request.valid, addresses, is_one_array);
}

template <typename T>
Lanes<T> addresses_of(const Context& context, const Op& op) {
  const T* bases = context.at<T>(op.refs[1]);
  const auto offset = static_cast<T>(op.value);
  return rules::HostWarp::each([&](unsigned lane) { return static_cast<T>(bases[lane] + offset); });
}

/// Starts the access's entry in the log. Its values follow once the data has moved.
template <typename T>
[[gnu::noinline]] void log_addresses(Context& context, Site site, u32 mask, const Lanes<T>& addresses) {
  Run& run = context.worker->run;
  const u32 warp = context.warp->index;
  if (!context.worker->log(*context.warp, site.instruction, mask, true)) return;
  rules::AccessEvent& event = run.accesses[warp * (rules::log_accesses / run.recording.cursors.size()) +
                                           run.recording.cursors[warp].accesses++];
  std::ranges::copy(addresses, event.addresses);
  event.faulted = mask & ~context.request.valid;
  context.request.logged = &event;
  context.request.logged_bytes = site.bytes();
}

template <Route route>
void locate(Context& context, const Op& op) {
  const u32 mask = context.mask & op.site.addressing_lanes();
  if (mask == 0) return clear(context.request);
  const auto addresses = addresses_of<Address<route>>(context, op);
  resolve<route>(context, op, op.site.slot, mask, addresses, true);
  if (context.block->is_logged) log_addresses(context, op.site, mask, addresses);
}

void locate_generic(Context& context, const Op& op) {
  const Lanes<u64> addresses = addresses_of<u64>(context, op);
  const auto in_region = [&](u32 region) {
    return context.mask &
           rules::HostWarp::ballot([&](unsigned lane) { return ptx::region_of(addresses[lane]) == region; });
  };
  const u32 shared = in_region(ptx::shared_region);
  const u32 local = op.site.kind() == AccessKind::atomic ? 0 : in_region(ptx::local_region);
  const u32 global = context.mask & ~shared & ~local;
  const auto narrow = rules::HostWarp::each([&](unsigned lane) { return static_cast<u32>(addresses[lane]); });
  const auto slot = [&](Route route) { return static_cast<u32>(op.site.slot + static_cast<u32>(route)); };
  clear(context.request);
  if (global != 0) resolve<Route::global>(context, op, slot(Route::global), global, addresses, global == context.mask);
  if (shared != 0) resolve<Route::shared>(context, op, slot(Route::shared), shared, narrow, shared == context.mask);
  if (local != 0) resolve<Route::local>(context, op, slot(Route::local), local, narrow, false);
  if (context.block->is_logged) log_addresses(context, op.site, context.mask, addresses);
}

void locate_in_stack(Context& context, const Op& op) {
  const u64 bytes = context.worker->run.inputs.program.kernel.local_bytes;
  std::byte* const first = context.block->local.data() + context.warp->thread(0) * bytes + op.value;
  for (unsigned lane = 0; lane < 32; ++lane) context.request.pointers[lane] = first + lane * bytes;
  context.request.valid = context.mask;
  context.request.is_dense = false;
}

}  // namespace

void decode_address(Decoder& d) {
  const ptx::Access& access = *d.instruction().access;
  const Operand& address = d.operand(access.operand);
  if (access.space == ptx::Space::stack) return d.append({.run = fastest<locate_in_stack>(), .value = address.value});

  const bool is_narrow = access.space == ptx::Space::shared || access.space == ptx::Space::local;
  const bool may_be_shared = access.space == ptx::Space::shared || access.space == ptx::Space::generic;
  d.append({.run = access.space == ptx::Space::shared    ? fastest<locate<Route::shared>>()
                   : access.space == ptx::Space::local   ? fastest<locate<Route::local>>()
                   : access.space == ptx::Space::generic ? fastest<locate_generic>()
                                                         : fastest<locate<Route::global>>(),
            .refs = {Ref{}, d.source(address.parts[0], is_narrow ? Type::b32 : Type::b64),
                     d.source(may_be_shared ? stored_value(d.instruction()) : Operand::immediate(0), Type::b32)},
            .value = address.value,
            .site = *d.site()});
}

}  // namespace warpscope::cpu
