#pragma once

#include "analysis/rules/races.hpp"
#include "device_warp.cuh"
#include "gpu/probe_state.hpp"

/// A probe is pasted into the user's PTX where it is needed. One named `cold_` stays a call.
#define PROBE extern "C" __device__ __noinline__

extern "C" {
__constant__ warpscope::gpu::RunConstants run;
extern __shared__ __align__(128) std::byte shared_memory[];
}

namespace warpscope::gpu {

__device__ __forceinline__ u64 block_number() { return run.first_block + blockIdx.x; }

/// Pointers that come from constant memory are generic as far as the compiler knows.
template <typename T>
__device__ __forceinline__ T* in_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

__device__ __forceinline__ BlockScratch& scratch() {
  return *reinterpret_cast<BlockScratch*>(run.scratch == nullptr
                                              ? shared_memory + run.spare_row + spare_row_bytes
                                              : run.scratch + u64{blockIdx.x} * run.scratch_bytes_per_block);
}

__device__ __forceinline__ rules::Counter& counter(u32 slot) {
  return in_global(run.counters)[(blockIdx.x & (run.counter_copies - 1)) * run.counters_per_copy + slot];
}

__device__ __forceinline__ unsigned long long* as_atomic(u64& value) {
  return reinterpret_cast<unsigned long long*>(&value);
}

/// Four lanes add one field each, in one instruction.
__device__ __forceinline__ void add_to(u32 slot, u32 runs, u32 idle_lanes, u32 extra_cost, u32 extra_ideal) {
  const unsigned lane = own_lane();
  const u32 amount = lane == 0 ? runs : lane == 1 ? idle_lanes : lane == 2 ? extra_cost : lane == 3 ? extra_ideal : 0;
  if (amount != 0) atomicAdd(as_atomic(counter(slot).runs) + lane, amount);
}

__device__ __forceinline__ StopReason stop_reason() {
  return static_cast<StopReason>(__shfl_sync(rules::all_lanes, *reinterpret_cast<volatile u32*>(&run.status->stop), 0));
}

/// Keeps the fault if it is the first of its kind at its instruction. Any subset of a warp may call it.
PROBE void cold_report(u32 instruction, u32 kind, u32 thread, u32 space, u64 address, u64 detail) {
  rules::Fault& first = run.faults[rules::fault_slot(instruction, static_cast<rules::FaultKind>(kind))];
  const u64 rank = rules::fault_rank(block_number(), thread);
  const volatile u64& best = first.rank;
  if (rank <= best || rank <= atomicMax(as_atomic(first.rank), rank)) return;
  while (atomicExch(&first.lock, 1) != 0)
    if (rank != best) return;
  if (rank == best) {
    first.address = address;
    first.detail = detail;
    first.kind = static_cast<rules::FaultKind>(kind);
    first.space = static_cast<ptx::Space>(space);
    run.status->has_faults = 1;
  }
  __threadfence();
  atomicExch(&first.lock, 0);
}

__device__ __forceinline__ void report(u32 instruction, rules::FaultKind kind, ptx::Space space = ptx::Space::generic,
                                       u64 address = 0, u64 detail = 0) {
  cold_report(instruction, static_cast<u32>(kind), threadIdx.x, static_cast<u32>(space), address, detail);
}

/// Adds an event to the selected block's log. Returns the place for an access's details, or -1 where there is no room.
__device__ __forceinline__ int log_event(u32 id, u32 mask, u32 clock, bool is_access) {
  int place = -1;
  if (own_lane() == 0) {
    const u32 warp = threadIdx.x / 32;
    const u32 events = rules::log_events / run.warps_per_block;
    const u32 accesses = rules::log_accesses / run.warps_per_block;
    rules::LogCursor cursor = run.status->cursors[warp];
    if (cursor.has_room(run.warps_per_block, is_access)) {
      run.events[warp * events + cursor.events++] = {id, mask, rules::Clock::epoch(clock), is_access};
      if (is_access) place = static_cast<int>(warp * accesses + cursor.accesses++);
    }
    run.status->cursors[warp] = cursor;
  }
  return __shfl_sync(rules::all_lanes, place, 0);
}

}  // namespace warpscope::gpu
