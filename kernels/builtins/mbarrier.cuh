#pragma once

/// The barrier object of `cuda::barrier`. PTX leaves its 64 bits opaque; ours hold the arrivals still due in this
/// phase, those due in each phase, and the phase's parity.
namespace warpscope::ptx {

using BarrierState = unsigned long long;

inline constexpr unsigned expected_shift = 24;
inline constexpr unsigned parity_shift = 63;
inline constexpr BarrierState count_mask = (1 << expected_shift) - 1;

extern "C" __device__ __noinline__ void mbarrier_init(volatile BarrierState* barrier, unsigned count) {
  *barrier = (count & count_mask) << expected_shift | (count & count_mask);
}

/// Returns the state before, which tells `mbarrier_test` what phase to wait for.
extern "C" __device__ __noinline__ BarrierState mbarrier_arrive(BarrierState* barrier, unsigned count, unsigned drops) {
  __threadfence_block();
  const BarrierState change = BarrierState{drops != 0 ? count : 0} << expected_shift | count;
  const BarrierState before = atomicAdd(barrier, -change);
  const BarrierState after = before - change;
  if ((after & count_mask) == 0)
    atomicAdd(barrier, BarrierState{1} << parity_shift | (after >> expected_shift & count_mask));
  return before;
}

/// Whether the phase with that parity is over.
extern "C" __device__ __noinline__ unsigned mbarrier_test(const volatile BarrierState* barrier, BarrierState phase,
                                                          unsigned is_parity) {
  const bool is_over = *barrier >> parity_shift != (is_parity != 0 ? phase & 1 : phase >> parity_shift);
  __threadfence_block();
  return is_over;
}

}  // namespace warpscope::ptx
