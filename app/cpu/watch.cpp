#include "cpu/watch.hpp"

#include <algorithm>
#include <utility>

#include "analysis/rules/counting.hpp"
#include "analysis/rules/host_warp.hpp"

namespace warpscope::cpu {
namespace {

using rules::AccessKind;
using rules::HostWarp;
using rules::Shadow;
using rules::Stamp;

[[gnu::noinline]] void check_piece(Context& context, rules::Site site, unsigned lane, u32 address, Stamp now) {
  Block& block = *context.block;
  const ProbePlan& plan = context.worker->run.kernel.plan;
  const auto record = [&](Stamp& stamp, Stamp own) {
    block.unwritten -= site.kind() != AccessKind::load && stamp.clock == 0;
    return std::exchange(stamp, merged(stamp, own));
  };
  check_shared(
      site, block.shadow[ptx::shared_offset_of(address) >> plan.log2_shadow_bytes], now, plan.checks_races, record,
      std::identity(), [&](rules::FaultKind fault, Stamp other) {
        context.worker->report(
            block, context.warp->thread(lane), site.instruction,
            {.address = address, .detail = std::bit_cast<u64>(other), .kind = fault, .space = ptx::Space::shared});
      });
}

/// Most pieces have been touched by no other thread since the last barrier. rules::check_shared would find nothing
/// there and only record the access, so that is done at once.
template <AccessKind kind, bool records>
void stamp_lanes(Context* context, const Op* op, u32 mask) {
  const rules::Site site = op->site;
  const unsigned shift = context->worker->run.kernel.plan.log2_shadow_bytes;
  const auto offset = static_cast<u32>(op->value);
  const auto addresses =
      op->has_wide_base ? HostWarp::each([&](unsigned lane) {
        return static_cast<u32>(context->at<u64>(op->refs[1])[lane]) + offset;
      })
                        : HostWarp::each([&](unsigned lane) { return context->at<u32>(op->refs[1])[lane] + offset; });
  const auto places = HostWarp::each(
      [&](unsigned lane) -> u32 { return (ptx::shared_offset_of(addresses[lane]) >> shift) * sizeof(Shadow); });
  const u32* const values = context->at<u32>(op->refs[2]);
  const u32 first = make_stamp(site, context->warp->thread(0), 0, 0).who;
  const auto whos = HostWarp::each(
      [&](unsigned lane) { return first + lane + (kind == AccessKind::store ? Stamp::digest(values[lane]) : 0); });
  const u32* const clocks = context->warp->clocks.data();
  const u32 last_barrier = clocks[0] & ~rules::Clock::warp_mask;

  std::size_t first_writes = 0;
  for (u32 piece = 0; piece < site.bytes() >> shift; ++piece) {
    auto* const shadows = reinterpret_cast<std::byte*>(context->block->shadow.data() + piece);
    for_each_lane(mask, [&](unsigned lane) {
      Shadow& shadow = *reinterpret_cast<Shadow*>(shadows + places[lane]);
      const Stamp now{whos[lane], clocks[lane]};
      const bool is_new = shadow.write.clock == 0;
      const auto is_quiet = [&](const Stamp& stamp) { return stamp.clock < last_barrier || is_by_alone(stamp, now); };
      if (kind == AccessKind::atomic && (shadow.write.who & now.who & Stamp::strong) != 0 && is_quiet(shadow.read)) {
        shadow.write = merged(shadow.write, now);  // Atomics do not race with each other.
        return;
      }
      if ((kind != AccessKind::store && is_new) || (records && !(is_quiet(shadow.write) && is_quiet(shadow.read))))
          [[unlikely]]
        return check_piece(*context, site, lane, addresses[lane] + (piece << shift), now);
      if (records) (kind == AccessKind::load ? shadow.read : shadow.write) = now;
      first_writes += is_new;
    });
  }
  context->block->unwritten -= first_writes;
}

}  // namespace

void stamp_shared(Context& context, const Op& op, u32 mask) {
  if (op.site.kind() == AccessKind::store)
    return run_fastest<stamp_lanes<AccessKind::store, true>>(&context, &op, mask);
  if (op.site.kind() == AccessKind::atomic)
    return run_fastest<stamp_lanes<AccessKind::atomic, true>>(&context, &op, mask);
  if (op.site.meets_stores && context.worker->run.kernel.plan.checks_races)
    return run_fastest<stamp_lanes<AccessKind::load, true>>(&context, &op, mask);
  run_fastest<stamp_lanes<AccessKind::load, false>>(&context, &op, mask);
}

void mark_shown(Context& context, const Op& op, u32 mask) {
  const Run& run = context.worker->run;
  const bool writes = op.site.kind() != AccessKind::load;
  const bool counts = run.inputs.options.count_reads ? op.site.kind() != AccessKind::store : writes;
  const std::optional<u32> ancestor = run.inputs.options.ancestor;
  const auto first_thread =
      static_cast<u32>(context.block->number * run.inputs.launch.block.count() + context.warp->thread(0));
  for_each_lane(mask, [&](unsigned lane) {
    const u64 offset = context.at<u64>(op.refs[1])[lane] + op.value - ptx::region_base(run.shown_region);
    const rules::Elements elements = rules::elements_of(offset, op.site.bytes(), run.log2_element_bytes);
    for (u64 i = elements.first; i < std::min(elements.end, run.writers.size()); ++i) {
      if (writes)
        std::atomic_ref(run.writers[i]).store(ancestor.value_or(first_thread + lane + 1), std::memory_order_relaxed);
      if (counts && i >= elements.first_counted)
        std::atomic_ref(run.touches[i]).fetch_add(1, std::memory_order_relaxed);
    }
  });
}

}  // namespace warpscope::cpu
