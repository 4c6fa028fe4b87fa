#include "cpu/warp_runner.hpp"

#include <algorithm>
#include <ctime>

#include "analysis/rules/collectives.hpp"
#include "analysis/rules/host_warp.hpp"

namespace warpscope::cpu {
namespace {

using End = DecodedBlock::End;
using rules::FaultKind;
using rules::HostWarp;

constexpr u32 nowhere = ~0U;
constexpr unsigned log2_steps_per_heartbeat = 16;

void run_ops(Context& context, const Op* op, const Op* end, u32 mask) {
  context.mask = mask;
  while (op != end) {
    if (op->guarded_ops == 0) [[likely]] {
      op->run(context, *op);
      ++op;
      continue;
    }
    const Op* const after = op + op->guarded_ops;
    context.mask = mask & (*context.at<u32>(op->guard) ^ op->flip);
    for (; op != after; ++op)
      if (context.mask != 0) op->run(context, *op);
    context.mask = mask;
  }
}

/// The operands of lanes that wait at exchanges, which need not all be the same instruction.
struct Operands {
  Lanes<u64> value{};
  Lanes<u32> operand{}, clamp{}, members{}, kind{};

  void collect(const Context& context, const DecodedExchange& exchange, u32 mask) {
    commit(value.data(), *context.at<Lanes<u64>>(exchange.value), mask);
    commit(operand.data(), *context.at<Lanes<u32>>(exchange.operand), mask);
    commit(clamp.data(), *context.at<Lanes<u32>>(exchange.clamp), mask);
    commit(members.data(), *context.at<Lanes<u32>>(exchange.members), mask);
    commit(kind.data(), HostWarp::each([&](unsigned) { return static_cast<u32>(exchange.kind); }), mask);
  }
};

void deliver(Context& context, const DecodedExchange& exchange, u32 mask, const Lanes<rules::Exchanged>& results) {
  if (exchange.result)
    commit(context.at<u32>(*exchange.result), HostWarp::each([&](unsigned lane) { return results[lane].value; }), mask);
  if (exchange.predicate)
    commit(*context.at<u32>(*exchange.predicate),
           HostWarp::ballot([&](unsigned lane) { return results[lane].predicate != 0; }), mask);
  if (exchange.kind != rules::Collective::sync) return;
  Lanes<u32>& clocks = context.warp->clocks;
  commit(clocks.data(), HostWarp::each([&](unsigned lane) { return rules::Clock::after_warp_sync(clocks[lane]); }),
         mask);
}

/// The usual case: every lane that is named is here.
bool exchange_at_once(Context& context, const DecodedExchange& exchange, u32 mask) {
  const auto& members = *context.at<Lanes<u32>>(exchange.members);
  const u32 absent = context.warp->alive & ~mask;
  if (absent != 0 && (mask & HostWarp::ballot([&](unsigned lane) { return (members[lane] & absent) != 0; })) != 0)
    return false;
  const auto exchange_as = [&](rules::Collective kind) {
    deliver(context, exchange, mask,
            rules::exchange(HostWarp(), kind, mask, members, *context.at<Lanes<u64>>(exchange.value),
                            *context.at<Lanes<u32>>(exchange.operand), *context.at<Lanes<u32>>(exchange.clamp)));
  };
  // With its kind known to the compiler, a shuffle becomes vector code.
  switch (exchange.kind) {
    using enum rules::Collective;
    case sync: deliver(context, exchange, mask, {}); break;
    case shuffle_up: exchange_as(shuffle_up); break;
    case shuffle_down: exchange_as(shuffle_down); break;
    case shuffle_butterfly: exchange_as(shuffle_butterfly); break;
    case shuffle_index: exchange_as(shuffle_index); break;
    default: exchange_as(exchange.kind);
  }
  return true;
}

[[gnu::noinline]] bool release_exchanges(Context& context) {
  Warp& warp = *context.warp;
  const DecodedKernel& kernel = context.worker->run.kernel;
  const auto exchange_at = [&](Path path) -> const DecodedExchange& {
    return kernel.exchanges[kernel.blocks[path.block].detail];
  };
  Operands operands;
  u32 waiting = 0;
  for (const Path path : warp.at_exchange) {
    operands.collect(context, exchange_at(path), path.mask);
    waiting |= path.mask;
  }
  const u32 ready = rules::ready_to_exchange(HostWarp(), waiting, warp.alive, operands.members, operands.kind);
  if (ready == 0) return false;
  const auto kind = static_cast<rules::Collective>(operands.kind[rules::first_lane(ready)]);
  const auto results =
      rules::exchange(HostWarp(), kind, ready, operands.members, operands.value, operands.operand, operands.clamp);
  for (Path& path : warp.at_exchange) {
    deliver(context, exchange_at(path), path.mask & ready, results);
    add_path(warp.runnable, {path.block + 1, path.mask & ready});
    path.mask &= ~ready;
  }
  std::erase_if(warp.at_exchange, [](Path path) { return path.mask == 0; });
  return true;
}

[[gnu::noinline]] void stop_with(Context& context, const DecodedBlock& block, u32 mask, FaultKind kind) {
  const unsigned lane = rules::first_lane(mask);
  const u64 message = kind == FaultKind::failed_assert && block.extra ? context.at<u64>(*block.extra)[lane] : 0;
  context.worker->report(*context.block, context.warp->thread(lane), block.last_instruction,
                         {.address = message, .kind = kind});
  context.worker->run.stopped = true;
}

void exit_lanes(Context& context, u32 mask) {
  Warp& warp = *context.warp;
  warp.alive &= ~mask;
  if (!context.worker->run.kernel.plan.has_barriers) return;
  const u32 mark = HostWarp::max([&](unsigned lane) {
    return (mask & lane_bits[lane]) != 0 ? rules::exit_mark(warp.last_stores[lane], warp.thread(lane)) : 0;
  });
  context.block->exit_mark = std::max(context.block->exit_mark, mark);
}

/// Some instructions are so slow here that the step limit would take minutes to reach. The thread's own processor
/// time is used, so that a busy machine does not turn a slow kernel into an endless one.
[[gnu::noinline]] bool has_time_left(Worker& worker) {
  worker.run.heartbeat.fetch_add(1, std::memory_order_relaxed);
  worker.consider_recruiting();
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  const double seconds = static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
  if (!worker.busy_since_s) worker.busy_since_s = seconds;
  return seconds - *worker.busy_since_s < time_limit(worker.run.inputs.options).count();
}

/// Says whether the lanes that take a back edge go round at once.
bool goes_round(Context& context, const DecodedBlock& block, u32 taken) {
  Warp& warp = *context.warp;
  Worker& worker = *context.worker;
  if (worker.run.stopped.load(std::memory_order_relaxed)) return false;
  if (block.extra && (taken & ~*context.at<u32>(*block.extra)) == 0) {
    worker.yielded = true;
    warp.steps = warp.steps_at_back_edge;
    warp.last_back_edge = block.last_instruction;
    add_path(warp.yielded, {block.target, taken});
    return false;
  }
  if (warp.steps > warp.step_limit) {
    stop_with(context, block, taken, FaultKind::step_limit);
    return false;
  }
  if ((warp.steps ^ warp.steps_at_back_edge) >> log2_steps_per_heartbeat != 0 && !has_time_left(worker)) {
    stop_with(context, block, taken, FaultKind::time_limit);
    return false;
  }
  warp.steps_at_back_edge = warp.steps;
  return true;
}

/// Runs one basic block, and returns the lanes that go on with the lower of the blocks that follow it.
Path step(Context& context, const DecodedKernel& kernel, Path path) {
  Warp& warp = *context.warp;
  const DecodedBlock& block = kernel.blocks[path.block];
  const unsigned lanes = rules::count_lanes(path.mask);
  rules::Counter& counter = context.worker->counters[path.block];
  ++counter.runs;
  counter.idle_lanes += warp_size - lanes;
  warp.steps += block.steps;
  warp.heat.instructions += block.facts.instructions;
  warp.heat.lane_instructions += block.facts.instructions * lanes;
  if (block.facts.last_store)
    commit(warp.last_stores.data(), HostWarp::each([&](unsigned) { return *block.facts.last_store; }), path.mask);
  if (context.block->is_logged) context.worker->log(warp, path.block, path.mask, false);

  run_ops(context, kernel.ops.data() + block.first_op, kernel.ops.data() + block.end_op, path.mask);

  switch (block.end) {
    case End::fall_through: return {path.block + 1, path.mask};
    case End::exit: exit_lanes(context, path.mask); return {};
    case End::fail: stop_with(context, block, path.mask, FaultKind::failed_assert); return {};
    case End::barrier: add_path(warp.at_barrier, path); return {};
    case End::exchange:
      if (exchange_at_once(context, kernel.exchanges[block.detail], path.mask)) return {path.block + 1, path.mask};
      add_path(warp.at_exchange, path);
      return {};
    default: break;
  }
  Path taken{block.target,
             block.end == End::jump ? path.mask : path.mask & (*context.at<u32>(block.condition) ^ block.flip)};
  const Path stays{path.block + 1, path.mask & ~taken.mask};
  if (taken.mask == 0) return stays;
  if (stays.mask != 0 && block.counts_divergence) {
    ++counter.extra_cost;
    ++warp.heat.divergent_branches;
  }
  const bool goes_back = block.target <= path.block;
  if (goes_back && !goes_round(context, block, taken.mask)) taken.mask = 0;
  if (stays.mask == 0) return taken;
  add_path(warp.runnable, goes_back ? stays : taken);
  return goes_back ? taken : stays;
}

void run_paths(Context& context, const Op& /*unused*/) {
  Warp& warp = *context.warp;
  const Run& run = context.worker->run;
  do {
    while (!warp.runnable.empty() && !run.stopped.load(std::memory_order_relaxed)) {
      Path path = warp.runnable.back();
      warp.runnable.pop_back();
      do path = step(context, run.kernel, path);
      while (path.mask != 0 && path.block < (warp.runnable.empty() ? nowhere : warp.runnable.back().block));
      add_path(warp.runnable, path);
    }
  } while (!warp.at_exchange.empty() && release_exchanges(context));
}

}  // namespace

[[gnu::noinline]] void add_path(std::vector<Path>& paths, Path path) {
  if (path.mask == 0) return;
  auto after = paths.end();
  while (after != paths.begin() && after[-1].block < path.block) --after;
  if (after != paths.begin() && after[-1].block == path.block)
    after[-1].mask |= path.mask;
  else
    paths.insert(after, path);
}

void select_warp(Context& context, Warp& warp) {
  Run& run = context.worker->run;
  context.warp = &warp;
  context.banks = {context.block->registers.data() + std::size_t{warp.index} * run.kernel.register_bytes,
                   run.constants.data(), reinterpret_cast<std::byte*>(&context.block->index),
                   run.thread_values.data() + std::size_t{warp.index} * run.kernel.thread_bytes};
}

void run_warp(Context& context) {
  static const Handler run = fastest<run_paths>();
  static const Op none;
  run(context, none);
}

}  // namespace warpscope::cpu
