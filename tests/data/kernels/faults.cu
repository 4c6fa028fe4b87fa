// Kernels with one bug each, and their look-alikes with none. A comment marks the line where a finding belongs.
#include <cassert>

__global__ void past_the_end(float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) out[i] = 1;  // past_the_end
}

__global__ void before_the_start(const float* in, float* out) {
  out[threadIdx.x] = in[(int)threadIdx.x - 1];  // before_the_start
}

__global__ void null_pointer(float** table) {
  table[0][threadIdx.x] = 1;  // null_pointer
}

__global__ void into_the_next_array(float* out, int shift) {
  __shared__ float first[2][16], second[32];
  second[threadIdx.x] = 5;
  first[threadIdx.x / 16 + shift][threadIdx.x % 16] = 1;  // into_the_next_array
  __syncthreads();
  out[threadIdx.x] = second[threadIdx.x] + first[1][0];
}

__global__ void local_overrun(int* out, int n) {
  int items[8];
  for (int i = 0; i < 8; ++i) items[i] = out[i];
  out[8] = items[n];  // local_overrun
}

__global__ void misaligned(float* data) {
  reinterpret_cast<float4*>(data + 1)[threadIdx.x] = make_float4(1, 2, 3, 4);  // misaligned
}

__global__ void missing_barrier(float* out) {
  __shared__ float staged[64];
  staged[threadIdx.x] = 0;
  __syncthreads();
  staged[threadIdx.x] = threadIdx.x; out[threadIdx.x] = staged[63 - threadIdx.x];  // missing_barrier
}

__global__ void lost_update(int* out) {
  __shared__ int last;
  last = threadIdx.x;  // lost_update
  __syncthreads();
  out[threadIdx.x] = last;
}

__global__ void assumes_lockstep(float* out) {
  __shared__ float staged[32];
  staged[threadIdx.x] = 0;
  __syncwarp();
  staged[threadIdx.x] = threadIdx.x; out[threadIdx.x] = staged[threadIdx.x ^ 1];  // assumes_lockstep
}

__global__ void never_written(float* out) {
  __shared__ float staged[64];
  staged[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = staged[threadIdx.x + 1];  // never_written
}

__global__ void skipped_barrier(float* out) {
  if (threadIdx.x < 40) __syncthreads();  // skipped_barrier
  out[threadIdx.x] = 1;
}

__global__ void two_barriers(float* out) {
  if (threadIdx.x < 32) { out[threadIdx.x] = 1; __syncthreads(); } else { __syncthreads(); atomicAdd(out + 40, 1); }  // two_barriers
}

__global__ void wrong_mask(float* out) {
  float value = threadIdx.x;
  if (threadIdx.x < 16) value = __shfl_down_sync(~0u, value, 1);  // wrong_mask
  __syncthreads();
  out[threadIdx.x] = value;
}

__global__ void failed_assert(int n) {
  assert(threadIdx.x < n);  // failed_assert
}

__global__ void endless_loop(unsigned* out, unsigned step) {
  for (unsigned i = 1; i != 0; i += step) out[threadIdx.x] = i;  // endless_loop
}

__global__ void endless_wait(volatile int* flag) {
  while (*flag == 0) {}  // endless_wait
}

__global__ void early_return(float* out, int n) {
  __shared__ float staged[64];
  if (threadIdx.x >= n) return;
  staged[threadIdx.x] = threadIdx.x;
  __syncthreads();  // early_return
  out[threadIdx.x] = staged[n - 1 - threadIdx.x];
}

__global__ void no_race(float* out) {
  __shared__ float staged[64];
  __shared__ unsigned char bytes[64];
  __shared__ int found;
  bytes[threadIdx.x] = threadIdx.x;
  found = 1;
  staged[threadIdx.x] = threadIdx.x;
  __syncwarp();
  float partner = staged[threadIdx.x ^ 1];
  __syncthreads();
  out[threadIdx.x] = partner + found + bytes[63 - threadIdx.x];
}
