#pragma once

#include "analysis/rules/collectives.hpp"
#include "run.cuh"

/// Probes for where a warp goes: its start and end, basic blocks, loops, barriers and exchanges.
namespace warpscope::gpu {

__device__ __forceinline__ u64 nanoseconds() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ __forceinline__ u64 warp_number() { return block_number() * run.warps_per_block + threadIdx.x / 32; }
__device__ __forceinline__ HeatBin& heat_bin() { return in_global(run.heat)[warp_number() >> run.log2_warps_per_bin]; }
__device__ __forceinline__ bool leads_heat_bin() {
  return own_lane() == 0 && (warp_number() & ((1ULL << run.log2_warps_per_bin) - 1)) == 0;
}

/// Returns the lanes that are to run.
PROBE u64 start_warp() {
  if (run.scratch == nullptr && run.scratch_bytes_per_block != 0) {
    auto* const rows = reinterpret_cast<uint4*>(shared_memory + run.spare_row + spare_row_bytes);
#pragma unroll 1
    for (u32 i = threadIdx.x; i < run.scratch_bytes_per_block / sizeof(uint4); i += blockDim.x) rows[i] = {};
    __syncthreads();
  }
  if (leads_heat_bin()) {
    asm volatile("mov.u32 %0, %%smid;" : "=r"(heat_bin().sm));
    heat_bin().start_ns = nanoseconds();
  }
  return stop_reason() == StopReason::none ? lanes_with(threadIdx.x < run.threads) : 0;
}

PROBE void end_warp(u64 instructions, u64 lane_instructions, u32 divergent_branches) {
  const unsigned lane = own_lane();
  const u64 amount = lane == 0 ? instructions : lane == 1 ? lane_instructions : lane == 2 ? divergent_branches : 0;
  if (amount != 0) atomicAdd(as_atomic(heat_bin().instructions) + lane, amount);
  if (leads_heat_bin()) heat_bin().end_ns = nanoseconds();
}

PROBE void cold_log_block(u32 block, u32 mask, u32 clock) { log_event(block, mask, clock, false); }

/// `taken` is the lanes that take its closing branch, if that counts. Returns 1 if the branch splits the warp.
PROBE u64 count_block(u32 block, u32 mask, u32 taken) {
  const u32 splits = taken != 0 && taken != mask;
  add_to(block, 1, 32 - rules::count_lanes(mask), splits, 0);
  return splits;
}

PROBE void exit_lanes(u32 is_on, u32 last_store) {
  const u32 mark =
      DeviceWarp::max([&](unsigned) { return is_on != 0 ? rules::exit_mark(last_store, threadIdx.x) : 0; });
  if (own_lane() == 0) atomicMax(&scratch().exit_mark, mark);
}

PROBE void cold_stop(u32 is_on, u32 instruction, u32 kind, u64 message) {
  if (is_on != 0) report(instruction, static_cast<rules::FaultKind>(kind), ptx::Space::generic, message);
  if (own_lane() == 0) atomicCAS(reinterpret_cast<u32*>(&run.status->stop), 0, static_cast<u32>(StopReason::fault));
}

PROBE u64 cold_check_round(u32 is_on, u32 instruction, u32 gives_way, u64 steps) {
  const StopReason reason = stop_reason();
  if (reason == StopReason::timed_out) cold_stop(is_on, instruction, static_cast<u32>(rules::FaultKind::time_limit), 0);
  if (reason != StopReason::none) return static_cast<u64>(Round::stop);
  if (gives_way != 0) {
    if (own_lane() == 0 && run.status->yielded == 0) run.status->yielded = 1;
    return static_cast<u64>(Round::give_way);
  }
  if (steps <= run.steps_per_warp) return static_cast<u64>(Round::go);
  cold_stop(is_on, instruction, static_cast<u32>(rules::FaultKind::step_limit), 0);
  return static_cast<u64>(Round::stop);
}

/// Some lanes are about to go round a loop. Returns a Round. The stop flag is read every thousand steps or so.
PROBE u64 back_edge(u32 is_on, u32 instruction, u32 seems_to_wait, u64 steps, u64 steps_before) {
  const bool gives_way = lanes_with(is_on != 0 && seems_to_wait == 0) == 0;
  if (!gives_way && steps <= run.steps_per_warp && (steps ^ steps_before) < 1024) return static_cast<u64>(Round::go);
  return cold_check_round(is_on, instruction, gives_way, steps);
}

/// The form of barrier that warps may reach from different places in the code.
__device__ __forceinline__ u32 threads_with(bool flag) {
  u32 count;
  asm volatile("{ .reg .pred flag; setp.ne.u32 flag, %1, 0; barrier.red.popc.u32 %0, 0, flag; }"
               : "=r"(count)
               : "r"(u32{flag})
               : "memory");
  return count;
}

PROBE void cold_report_barrier(u32 is_on, u32 instruction, u32 block, u32 arrived, u32 differs) {
  if (stop_reason() != StopReason::none || is_on == 0) return;
  if (differs != 0) return report(instruction, rules::FaultKind::different_barriers);
  const u32 mark = atomicOr(&scratch().exit_mark, 0);
  cold_report(instruction, static_cast<u32>(rules::absence_from_barrier(mark, block)), rules::thread_of_exit(mark), 0,
              0, arrived);
}

/// A barrier for the whole block. In a kernel with several, threads compare which one they are at, `number`. All of a
/// kernel's barriers make the same rounds, so none can hang. Returns the votes, and above them the arrivals.
PROBE u64 block_barrier(u32 is_on, u32 instruction, u32 block, u32 number, u32 has_several, u32 has_votes, u32 vote) {
  volatile u32& someones = scratch().barrier;
  if (has_several != 0 && is_on != 0) someones = number;
  const u32 arrived = threads_with(is_on != 0);
  const bool differs = has_several != 0 && threads_with(someones != number && is_on != 0) != 0;
  if (differs || arrived != run.threads) cold_report_barrier(is_on, instruction, block, arrived, differs);
  return u64{arrived} << 32 | (has_votes != 0 ? threads_with(is_on != 0 && vote != 0) : 0);
}

/// A barrier for some of the block's warps. The hardware's could hang for good, so this one polls.
/// Returns 1 if the run has stopped.
PROBE u64 cold_partial_barrier(u32 is_on, u32 instruction, u32 id, u32 threads, u32 waits) {
  const unsigned leader = rules::first_lane(lanes_with(is_on != 0));
  id = __shfl_sync(rules::all_lanes, id, leader) % 16;
  const volatile u32& releases = scratch().releases[id];
  const u32 before = __shfl_sync(rules::all_lanes, releases, 0);
  __threadfence_block();
  __syncwarp();
  if (own_lane() == leader && atomicAdd(&scratch().arrivals[id], 32) + 32 >= threads) {
    atomicExch(&scratch().arrivals[id], 0);
    __threadfence_block();
    atomicAdd(&scratch().releases[id], 1);
  }
  while (lanes_with(own_lane() == leader && waits != 0 && releases == before) != 0) {
    const StopReason reason = stop_reason();
    if (reason == StopReason::timed_out) cold_stop(is_on, instruction, static_cast<u32>(rules::FaultKind::deadlock), 0);
    if (reason != StopReason::none) return 1;
  }
  __threadfence_block();
  return 0;
}

/// Returns the value, and above it the predicate.
PROBE u64 exchange(u32 kind, u32 present, u32 members, u64 value, u32 operand, u32 clamp) {
  const auto collective = static_cast<rules::Collective>(kind);
  if (collective == rules::Collective::sync) {
    __syncwarp();
    return 0;
  }
  return __builtin_bit_cast(
      u64,
      rules::exchange(DeviceWarp(), collective, present, own(members), own(value), own(operand), own(clamp)).value);
}

PROBE u64 cold_ready_lanes(u32 waiting, u32 alive, u32 members, u32 kind) {
  return rules::ready_to_exchange(DeviceWarp(), waiting, alive, own(members), own(kind));
}

}  // namespace warpscope::gpu
