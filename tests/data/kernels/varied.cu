// Everyday kernels whose counts were recorded with Nsight Compute: see ../varied_counters.json.
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void
__device__ int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned scramble(unsigned x) { x *= 2654435761u; return x ^ x >> 15; }

KERNEL grid_stride(const float* in, float* out, int n) {
  for (int i = rank(); i < n; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}

KERNEL bytes_in_threes(const unsigned char* in, unsigned char* out, int n) {
  int i = rank();
  if (i < n) out[i] = (in[3 * i] + 2 * in[3 * i + 1] + in[3 * i + 2]) / 4;
}

KERNEL scatter(const float* in, float* out, int n) { out[(rank() * 7919u) % n] = in[scramble(rank()) % n]; }

KERNEL pairs_of_doubles(const double2* in, double* out) { out[rank()] = in[rank()].x * in[rank()].y; }

KERNEL halves(const half2* in, half* out) { out[rank()] = __hadd(in[rank()].x, in[rank()].y); }

KERNEL one_member(const float4* in, float* out) { float4 all = in[rank()]; out[rank()] = all.z; }

KERNEL transpose_naive(const float* in, float* out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n) out[x * n + y] = in[y * n + x];
}

KERNEL matmul_naive(const float* a, const float* b, float* c, int n) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || col >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
}

KERNEL matmul_registers(const float* a, const float* b, float* c, int n) {
  __shared__ float as[8][64], bs[8][64];
  int t = threadIdx.x, row = t / 16 * 4, col = t % 16 * 4;
  float sum[4][4] = {};
  for (int base = 0; base < n; base += 8) {
    for (int i = t; i < 512; i += 256) {
      as[i % 8][i / 8] = a[(blockIdx.y * 64 + i / 8) * n + base + i % 8];
      bs[i / 64][i % 64] = b[(base + i / 64) * n + blockIdx.x * 64 + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 8; ++k)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) sum[i][j] += as[k][row + i] * bs[k][col + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) c[(blockIdx.y * 64 + row + i) * n + blockIdx.x * 64 + col + j] = sum[i][j];
}

__constant__ float taps[7] = {1, 2, 3, 4, 3, 2, 1};
KERNEL stencil(const float* in, float* out) {
  __shared__ float window[262];
  int t = threadIdx.x;
  window[t] = in[rank()];
  if (t < 6) window[blockDim.x + t] = in[rank() + blockDim.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 7; ++k) sum += taps[k] * window[t + k];
  out[rank()] = sum;
}

KERNEL blur(const float* in, float* out, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      if (x + dx >= 0 && x + dx < width && y + dy >= 0 && y + dy < height) sum += in[(y + dy) * width + x + dx];
  out[y * width + x] = sum;
}

KERNEL heat_tile(const float* in, float* out, int n) {
  __shared__ float tile[18][18];
  int x = threadIdx.x, y = threadIdx.y;
  for (int i = y * 16 + x; i < 18 * 18; i += 256)
    tile[i / 18][i % 18] = in[min(blockIdx.y * 16 + i / 18, n - 1) * n + min(blockIdx.x * 16 + i % 18, n - 1)];
  __syncthreads();
  out[(blockIdx.y * 16 + y) * n + blockIdx.x * 16 + x] = tile[y][x + 1] + tile[y + 2][x + 1] + tile[y + 1][x] + tile[y + 1][x + 2];
}

KERNEL scan(const int* in, int* out) {
  __shared__ int items[512];
  int t = threadIdx.x;
  items[2 * t] = in[2 * rank()];
  items[2 * t + 1] = in[2 * rank() + 1];
  for (int gap = 1; gap < 512; gap *= 2) {
    __syncthreads();
    int i = (t + 1) * 2 * gap - 1;
    if (i < 512) items[i] += items[i - gap];
  }
  for (int gap = 128; gap > 0; gap /= 2) {
    __syncthreads();
    int i = (t + 1) * 2 * gap - 1;
    if (i + gap < 512) items[i + gap] += items[i];
  }
  __syncthreads();
  out[2 * rank()] = items[2 * t];
  out[2 * rank() + 1] = items[2 * t + 1];
}

KERNEL bitonic(unsigned* out) {
  __shared__ unsigned keys[256];
  unsigned t = threadIdx.x;
  keys[t] = scramble(rank());
  __syncthreads();
  for (unsigned run = 2; run <= blockDim.x; run *= 2)
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      unsigned other = t ^ gap;
      if (other > t && (keys[t] > keys[other]) == ((t & run) == 0)) {
        unsigned held = keys[t];
        keys[t] = keys[other];
        keys[other] = held;
      }
      __syncthreads();
    }
  out[rank()] = keys[t];
}

KERNEL reduce_shuffles(const int* in, int* out) {
  __shared__ int sums[32];
  int sum = in[rank()];
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0;
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

KERNEL reduce_volatile(const int* in, int* out) {
  __shared__ volatile int sums[128];
  int t = threadIdx.x;
  sums[t] = in[rank()];
  __syncthreads();
  if (t < 64) sums[t] += sums[t + 64];
  __syncthreads();
  if (t < 32)
    for (int gap = 32; gap > 0; gap /= 2) sums[t] += sums[t + gap];
  if (t == 0) out[blockIdx.x] = sums[0];
}

KERNEL shared_stride(int* out, int stride) {
  __shared__ int words[2112];
  for (int i = threadIdx.x; i < 2112; i += blockDim.x) words[i] = i;
  __syncthreads();
  out[rank()] = words[threadIdx.x * stride];
}

KERNEL shared_bytes(unsigned char* out, int stride) {
  __shared__ unsigned char cells[4096];
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) cells[i] = i;
  __syncthreads();
  out[rank()] = cells[threadIdx.x * stride] + cells[threadIdx.x * stride + 1];
}

KERNEL shared_vectors(float* out, int stride) {
  __shared__ float4 quads[512];
  for (int i = threadIdx.x; i < 512; i += blockDim.x) quads[i] = make_float4(i, 1, 2, 3);
  __syncthreads();
  float4 q = quads[threadIdx.x / 2 * stride];
  out[rank()] = q.x + q.y * q.z + q.w;
}

struct Body { float x, y, z; };
KERNEL bodies(const Body* in, float* out) {
  __shared__ Body tile[64];
  tile[threadIdx.x] = in[rank()];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 64; ++i) sum = fmaxf(sum, tile[i].x + tile[i].y - tile[i].z);
  out[rank()] = sum;
}

KERNEL escape_time(int* out, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int cr = x * 48 - 8192, ci = y * 48 - 4096, re = 0, im = 0, steps = 0;
  while (steps < 60 && re * re + im * im < (4 << 24)) {
    int next = (re * re - im * im >> 12) + cr;
    im = (re * im >> 11) + ci;
    re = next;
    ++steps;
  }
  out[y * width + x] = steps;
}

KERNEL ragged_rows(const int* in, int* out) {
  int i = rank(), sum = 0;
  for (int k = 0; k < scramble(i) % 23; ++k) sum += in[i * 23 + k];
  out[i] = sum;
}

KERNEL binary_search(const int* in, int* out, int n) {
  int wanted = scramble(rank()) % n, low = 0, high = n;
  while (low < high) {
    int middle = (low + high) / 2, found = in[middle];
    if (found == wanted) { low = middle; break; }
    if (found < wanted) low = middle + 1; else high = middle;
  }
  out[rank()] = low;
}

KERNEL store_and_leave(const int* in, int* out, int n) {
  int i = rank();
  for (int k = 0; k < n; ++k)
    if (scramble(in[i + k]) % 8 == 0) { out[i] = k; return; }
}

KERNEL skip_some(const int* in, int* out, int n) {
  int i = rank();
  for (int k = 0; k < n; ++k) {
    if (scramble(in[i + k]) % 3 == 0) continue;
    out[k * gridDim.x * blockDim.x + i] = in[2 * i + k];
  }
}

KERNEL either_condition(const int* in, int* out) {
  int i = rank();
  if (scramble(in[i]) % 3 == 0 || scramble(in[2 * i]) % 5 == 0) out[i] = in[3 * i];
  else out[i] += 1;
}

KERNEL nested_branches(const int* in, int* out) {
  int i = rank();
  if (i % 2 == 0) {
    if (i % 3 == 0) out[i] = in[i]; else out[i] = in[2 * i] + in[5 * i];
  } else if (i % 64 < 32) {
    out[i] += in[i + 7];
  }
}

KERNEL count_in_global(const int* in, int* out) { atomicAdd(&out[scramble(in[rank()]) % 64], 1); }

KERNEL count_in_shared(const int* in, int* out) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[scramble(in[rank()]) % 256], 2);
  __syncthreads();
  out[rank()] = bins[threadIdx.x];
}

KERNEL local_table(const int* in, int* out, int n) {
  int table[32];
  for (int i = 0; i < 32; ++i) table[i] = in[rank() + i];
  out[rank()] = table[(rank() + n) % 32];
}

__device__ __noinline__ int fetch(const int* from, int i) { return from[i] + from[2 * i]; }
KERNEL through_a_call(const int* in, int* out) { out[rank()] = rank() % 3 ? fetch(in, rank()) : fetch(in + 1, rank() / 3); }

KERNEL row_sums(const int* in, int* out, int columns) {
  int row = rank() / 32, sum = 0;
  for (int c = threadIdx.x % 32; c < columns; c += 32) sum += in[row * columns + c];
  sum = __reduce_add_sync(~0u, sum);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}

KERNEL swizzled(const float* in, float* out, int n) {
  __shared__ float tile[32][32];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x ^ y] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
  __syncthreads();
  out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = tile[x][y ^ x];
}

KERNEL reverse_dynamic(const short* in, short* out) {
  extern __shared__ short staged[];
  staged[threadIdx.x] = in[rank()];
  __syncthreads();
  out[rank()] = staged[blockDim.x - 1 - threadIdx.x];
}
