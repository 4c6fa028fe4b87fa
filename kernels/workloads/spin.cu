#include "workloads/spin.hpp"

namespace warpscope::workloads {
namespace {

/// Unlike the cycle counter, this clock does not follow the GPU's changing frequency.
__device__ long long now_ns() {
  long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

/// One thread watches the clock while the others wait, so that a full SM delays no block's end.
__global__ void __launch_bounds__(1024) spin(long long ns) {
  if (ns == 0) return;
  if (threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0) {
    const long long start = now_ns();
    while (now_ns() - start < ns) continue;
  }
  __syncthreads();
}

}  // namespace

const void* spin_kernel() { return reinterpret_cast<const void*>(&spin); }

}  // namespace warpscope::workloads
