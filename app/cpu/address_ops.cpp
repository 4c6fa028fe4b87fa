#include <algorithm>

#include "analysis/rules/counting.hpp"
#include "analysis/rules/host_warp.hpp"
#include "cpu/decoder.hpp"
#include "cpu/watch.hpp"

/// The first half of every access: turn the lanes' addresses into pointers, suppress the bad ones, and count.
/// The op has the address's base in refs[1], its offset in `value`, and the stored value in refs[2].
namespace warpscope::cpu {
namespace {

using rules::AccessKind;
using rules::FaultKind;
using rules::Route;
using rules::Site;

alignas(16) std::array<std::byte, 16> zeros;

constexpr ptx::Space space_of(Route route) {
  return route == Route::global ? ptx::Space::global : route == Route::shared ? ptx::Space::shared : ptx::Space::local;
}

[[gnu::noinline]] void report(Context& context, Site site, unsigned lane, rules::Fault fault) {
  context.worker->report(*context.block, context.warp->thread(lane), site.instruction, fault);
}

template <Route route>
[[gnu::noinline]] rules::Cost cost_of(Site site, u32 mask, const Lanes<Address<route>>& addresses) {
  return rules::request_cost<route>(rules::HostWarp(), site, mask, addresses);
}

/// The common case: every lane is inside one array.
template <Route route>
bool point_all(Context& context, Site site, const Pattern& pattern, Address<route> first) {
  const Place place = place_of<route>(context, first, 0);
  if (!pattern.spread.is_aligned || first % site.bytes() != 0 || !place.holds(pattern.spread, site.bytes()))
    return false;
  for (unsigned lane = 0; lane < 32; ++lane)
    context.request.pointers[lane] = place.pointer() + pattern.spread.deltas[lane];
  context.request.valid = pattern.mask;
  return true;
}

/// The same for local memory, where each lane has an array of its own.
bool point_all_locally(Context& context, Site site, u32 mask, const Lanes<u32>& addresses) {
  const Place first = place_of<Route::local>(context, ptx::local_base, 0);
  if (!first.holds(site.bytes())) return false;
  const auto last_offset = static_cast<u32>(first.array.size() - site.bytes());
  const auto offsets = rules::HostWarp::each(
      [&](unsigned lane) { return (mask & lane_bits[lane]) != 0 ? addresses[lane] - ptx::local_base : 0U; });
  u32 faults = 0;
  for (const u32 offset : offsets) faults |= (offset & (site.bytes() - 1)) | u32{offset > last_offset};
  if (faults != 0) return false;
  for (unsigned lane = 0; lane < 32; ++lane)
    context.request.pointers[lane] = first.pointer() + (lane * static_cast<u32>(first.array.size()) + offsets[lane]);
  context.request.valid = mask;
  return true;
}

template <Route route>
void point_each(Context& context, Site site, u32 mask, const Lanes<Address<route>>& addresses) {
  for_each_lane(mask, [&](unsigned lane) {
    const Place place = place_of<route>(context, addresses[lane], lane);
    if (const bool is_inside = place.holds(site.bytes()); is_inside && addresses[lane] % site.bytes() == 0) {
      context.request.pointers[lane] = place.pointer();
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
}

/// `is_alone` is false for one of several routes that a generic access takes at once.
template <Route route>
void resolve(Context& context, const Op& op, u32 slot, u32 mask, const Lanes<Address<route>>& addresses,
             bool is_alone) {
  const Site site = op.site;
  const Address<route> first = addresses[rules::first_lane(mask)];
  rules::Cost cost{1, 1};
  bool is_one_array = false;
  if constexpr (route != Route::local) {
    Pattern* const pattern = context.worker->patterns.of(site, Pattern::kind_of<route>(site), mask, addresses.data());
    if (site.is_counted)
      cost = pattern != nullptr ? pattern->cost<route>(site, static_cast<u32>(first))
                                : cost_of<route>(site, mask, addresses);
    is_one_array = is_alone && pattern != nullptr && point_all<route>(context, site, *pattern, first);
  } else {
    is_one_array = is_alone && point_all_locally(context, site, mask, addresses);
  }
  if (site.is_counted) context.worker->counters[slot] += rules::tally(site, mask, cost);
  if (!is_one_array) {
    if (is_alone) clear(context.request);
    point_each<route>(context, op.site, mask, addresses);
  }
  const u32 valid = mask & context.request.valid;
  if constexpr (route == Route::shared) watch_shared(context, op, valid);
  if constexpr (route == Route::global) {
    if (is_one_array) return watch_global(context, op, valid, first);
    for_each_lane(valid, [&](unsigned lane) { watch_global(context, op, 1U << lane, addresses[lane]); });
  }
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
  if (local != 0) resolve<Route::local>(context, op, slot(Route::local), local, narrow, local == context.mask);
  if (context.block->is_logged) log_addresses(context, op.site, context.mask, addresses);
}

void locate_in_stack(Context& context, const Op& op) {
  const u64 bytes = context.worker->run.inputs.program.kernel.local_bytes;
  std::byte* const first = context.block->local.data() + context.warp->thread(0) * bytes + op.value;
  for (unsigned lane = 0; lane < 32; ++lane) context.request.pointers[lane] = first + lane * bytes;
  context.request.valid = context.mask;
}

}  // namespace

Op address_op(Decoder& d) {
  const ptx::Access& access = *d.instruction().access;
  const Operand& address = d.operand(access.operand);
  if (access.space == ptx::Space::stack) return {.run = fastest<locate_in_stack>(), .value = address.value};

  const bool is_narrow = access.space == ptx::Space::shared || access.space == ptx::Space::local;
  const bool may_be_shared = access.space == ptx::Space::shared || access.space == ptx::Space::generic;
  return {.run = access.space == ptx::Space::shared    ? fastest<locate<Route::shared>>()
                 : access.space == ptx::Space::local   ? fastest<locate<Route::local>>()
                 : access.space == ptx::Space::generic ? fastest<locate_generic>()
                                                       : fastest<locate<Route::global>>(),
          .refs = {Ref{}, d.source(address.parts[0], is_narrow ? Type::b32 : Type::b64),
                   d.source(may_be_shared ? stored_value(d.instruction()) : Operand::immediate(0), Type::b32)},
          .value = address.value,
          .site = *d.site(),
          .has_wide_base = !is_narrow};
}

}  // namespace warpscope::cpu
