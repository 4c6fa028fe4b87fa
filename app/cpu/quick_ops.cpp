#include "analysis/rules/counting.hpp"
#include "cpu/decoder.hpp"
#include "cpu/watch.hpp"

/// Loads and stores in one op, for the usual case: all lanes are inside one array, and the block is not logged.
/// Anything else takes the two ops of address_ops.cpp and memory_ops.cpp, which each of these holds in `careful`.
namespace warpscope::cpu {
namespace {

using rules::Route;

using Window [[gnu::vector_size(4 * Spread::window_words)]] = u32;

void pick(Window& words, const Window& picks) {
#ifdef __clang__
  const Window all = words;
  for (unsigned i = 0; i < Spread::window_words; ++i) words[i] = all[picks[i]];
#else
  words = __builtin_shuffle(words, picks);
#endif
}

/// `has_room` says that a whole window may be read at any lane's place.
template <typename T>
void load(Context& context, const Op& move, const std::byte* first, const Spread& spread, bool has_room) {
  if constexpr (sizeof(T) == 4) {
    if (spread.has_windows && has_room) {
      Lanes<u32> values;
      u32* const destination = context.at<u32>(move.refs[0]);
      u32* const into = context.mask == rules::all_lanes ? destination : values.data();
#pragma GCC unroll 4
      for (unsigned run = 0; run < 4; ++run) {
        Window words, picks;
        std::memcpy(&words, first + spread.windows[run], sizeof words);
        std::memcpy(&picks, &spread.picks[run * Spread::window_words], sizeof picks);
        pick(words, picks);
        std::memcpy(into + run * Spread::window_words, &words, sizeof words);
      }
      if (into != destination) commit(destination, values, context.mask);
      return;
    }
  }
  for (unsigned i = 0; i < move.value; ++i, first += sizeof(T)) {
    Stored<T>* const destination = context.at<Stored<T>>(move.refs[i]);
    if (spread.is_dense && move.value == 1) {
#pragma GCC ivdep
      for (unsigned lane = 0; lane < 32; ++lane) destination[lane] = to_stored(read<T>(first + lane * sizeof(T)));
    } else {
      Lanes<Stored<T>> values;
#pragma GCC unroll 32
      for (unsigned lane = 0; lane < 32; ++lane) values[lane] = to_stored(read<T>(first + spread.deltas[lane]));
      commit(destination, values, context.mask);
    }
  }
}

template <typename T>
void store(Context& context, const Op& move, std::byte* first, const Spread& spread) {
  for (unsigned i = 0; i < move.value; ++i, first += sizeof(T)) {
    const Stored<T>* const values = context.at<Stored<T>>(move.refs[i]);
    if (spread.is_dense && move.value == 1 && sizeof(T) >= 4)
      std::memcpy(first, values, sizeof(Lanes<T>));
    else
      for_each_lane(context.mask,
                    [&](unsigned lane) { std::memcpy(first + spread.deltas[lane], &values[lane], sizeof(T)); });
  }
}

[[gnu::noinline]] void take_care(Context& context, const Op& op) {
  for (const Op& each : op.careful) each.run(context, each);
}

/// A generic access goes this way as a global one: no region of the table is a window onto shared or local memory.
template <Route route, typename T, bool loads>
void transfer(Context& context, const Op& op) {
  const rules::Site site = op.site;
  const u32 mask = context.mask;
  const unsigned lane = rules::first_lane(mask);
  const auto* const bases = context.at<Address<route>>(op.refs[1]);
  const auto first = static_cast<Address<route>>(bases[lane] + op.value);
  const Place place = place_of<route>(context, first, lane);
  if (context.block->is_logged || (first & (site.bytes() - 1)) != 0 || !place.holds(site.bytes()))
    return take_care(context, op);

  Worker& worker = *context.worker;
  const auto watch = [&](rules::Cost cost) {
    if (site.is_counted && (!site.follows_block || cost.actual != 1))
      worker.counters[site.slot] += rules::tally(site, mask, cost);
    route == Route::shared ? watch_shared(context, op, mask) : watch_global(context, op, mask, first);
  };
  const Op& move = op.careful[1];
  if (std::has_single_bit(mask)) {
    watch({1, 1});
    for (unsigned i = 0; i < move.value; ++i) {
      Stored<T>& held = context.at<Stored<T>>(move.refs[i])[lane];
      if (loads)
        held = to_stored(read<T>(place.pointer() + i * sizeof(T)));
      else
        std::memcpy(place.pointer() + i * sizeof(T), &held, sizeof(T));
    }
    return;
  }

  Pattern* const pattern = worker.patterns.of(site, op.pattern_kind, mask, bases);
  if (pattern == nullptr || !pattern->spread.is_aligned || !place.holds(pattern->spread, site.bytes()))
    return take_care(context, op);
  watch(site.is_counted ? pattern->cost<route>(site, static_cast<u32>(first)) : rules::Cost{});
  if constexpr (loads)
    load<T>(context, move, place.pointer(), pattern->spread,
            route == Route::shared || place.holds(pattern->spread, sizeof(Window)));
  else
    store<T>(context, move, place.pointer(), pattern->spread);
}

bool is_all_written(const Context& context, const LoadGroup& group, const Spread& spread, u32 base) {
  const unsigned shift = context.worker->run.kernel.plan.log2_shadow_bytes;
  const rules::Shadow* const shadow = context.block->shadow.data();
  for (const s32 offset : group.pieces) {
    const u32 first = ptx::shared_offset_of(base + offset);
    u32 earliest = ~0U;
#pragma GCC unroll 32
    for (const s32 delta : spread.deltas) earliest = std::min(earliest, shadow[(first + delta) >> shift].write.clock);
    if (earliest == 0) return false;
  }
  return true;
}

/// Checks and counts a whole LoadGroup, if nothing is wrong with any of its loads.
void open_group(Context& context, const Op& op) {
  Worker& worker = *context.worker;
  const LoadGroup& group = worker.run.kernel.plan.groups[op.group];
  OpenGroup& open = worker.groups[group.number_in_block];
  open.base = nullptr;
  const u32* const bases = context.at<u32>(op.refs[1]);
  Pattern* const pattern = worker.patterns.of(group.site, op.pattern_kind, context.mask, bases);
  const u32 base = bases[rules::first_lane(context.mask)];
  const Place place = place_of<Route::shared>(context, base + group.lowest, 0);
  if (context.block->is_logged || pattern == nullptr || !pattern->spread.is_aligned ||
      (base + group.lowest) % group.site.bytes() != 0 || !place.holds(pattern->spread, group.span_bytes) ||
      (context.block->unwritten != 0 && !is_all_written(context, group, pattern->spread, base)))
    return;
  if (group.site.is_counted)
    worker.counters[group.site.slot] +=
        rules::tally(group.site, context.mask, pattern->cost<Route::shared>(group.site, base + group.site_offset));
  open = {pattern->spread, place.pointer(), group.lowest};
}

template <typename T>
void load_in_group(Context& context, const Op& op) {
  const OpenGroup& open = context.worker->groups[op.group];
  if (open.base == nullptr) return take_care(context, op);
  load<T>(context, op.careful[1], open.base + (static_cast<s32>(op.value) - open.lowest), open.spread, true);
}

}  // namespace

void quicken(Decoder& d, std::vector<Op> careful) {
  const ptx::Access& access = *d.instruction().access;
  const bool loads = access.kind == ptx::Access::Kind::load;
  const bool is_shared = access.space == ptx::Space::shared;
  Op op = careful[0];
  op.careful = std::move(careful);
  op.pattern_kind = is_shared ? Pattern::kind_of<Route::shared>(op.site) : Pattern::kind_of<Route::global>(op.site);

  const std::optional<u32> number = d.plan().group_of[op.site.instruction];
  const LoadGroup* const group =
      number && d.plan().groups[*number].members.size() > 1 ? &d.plan().groups[*number] : nullptr;
  if (group != nullptr && group->members.front() == op.site.instruction)
    d.prepend({.run = fastest<open_group>(),
               .refs = op.refs,
               .pattern_kind = Pattern::kind_of<Route::shared>(group->site),
               .group = *number});
  if (group != nullptr) op.group = group->number_in_block;

  with_transferred(d.type(), [&]<typename T>() {
    using Word = std::make_unsigned_t<T>;
    if (group != nullptr)
      op.run = fastest<load_in_group<T>>();
    else if (is_shared)
      op.run = loads ? fastest<transfer<Route::shared, T, true>>() : fastest<transfer<Route::shared, Word, false>>();
    else
      op.run = loads ? fastest<transfer<Route::global, T, true>>() : fastest<transfer<Route::global, Word, false>>();
  });
  d.append(std::move(op));
}

}  // namespace warpscope::cpu
