// For the benchmarks: kernels that lean on atomics, halves, local arrays and tensor cores. 1024 blocks of 256 threads.
#include <cuda_fp16.h>
#include <mma.h>

extern "C" __global__ void histogram(const unsigned* in, unsigned* out) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int k = 0; k < 4; ++k) atomicAdd(&bins[in[(blockIdx.x * 4 + k) * 256 + threadIdx.x] * 2654435761u >> 24], 1);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

extern "C" __global__ void half_poly(const half2* in, half2* out) {
  int i = blockIdx.x * 256 + threadIdx.x;
  half2 x = in[i], y = x;
  for (int k = 0; k < 16; ++k) y = __hfma2(y, x, x);
  out[i] = y;
}

extern "C" __global__ void softmax(const float* in, float* out) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float x = in[i], m = x;
  for (int d = 16; d; d /= 2) m = fmaxf(m, __shfl_xor_sync(~0u, m, d));
  float e = expf(x - m), s = e;
  for (int d = 16; d; d /= 2) s += __shfl_xor_sync(~0u, s, d);
  out[i] = e / s;
}

extern "C" __global__ void nbody(const float4* in, float* out) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float4 p = in[i % 1024];
  float a = 0;
  for (int j = 0; j < 8; ++j) {
    float4 q = in[j];
    float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
    float r = rsqrtf(dx * dx + dy * dy + dz * dz + 1);
    a += dx * r * r * r * q.w;
  }
  out[i] = a;
}

extern "C" __global__ void local_sort(const float* in, float* out) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float v[8];
  for (int k = 0; k < 8; ++k) v[k] = in[(i + 977 * k) % 262144];
  for (int k = 1; k < 8; ++k) {
    float x = v[k];
    int j = k;
    while (j > 0 && v[j - 1] > x) v[j] = v[j - 1], --j;
    v[j] = x;
  }
  out[i] = v[4];
}

extern "C" __global__ void tensor(const half* in, float* out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0);
  load_matrix_sync(a, in + blockIdx.x * 256, 16);
  load_matrix_sync(b, in + threadIdx.x / 32 * 256, 16);
  mma_sync(c, a, b, c);
  store_matrix_sync(out + (blockIdx.x % 512 * 8 + threadIdx.x / 32) * 256, c, 16, mem_row_major);
}
