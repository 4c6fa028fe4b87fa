// Correct kernels that between them use most of the language. Their results can be worked out by hand.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdio>
#include <cuda/barrier>
#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

__device__ int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void coordinates(unsigned* out) {
  unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = 1000 * block + thread;
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void recursion(int* out) { out[rank()] = fibonacci(rank() % 12); }

struct Triple { int a[3]; char tag; };
__device__ __noinline__ Triple bump(Triple t, int i) { t.a[i] += t.tag; return t; }
__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int (*operations[2])(int) = {twice, square};
__global__ void calls(int* out) {
  int i = rank();
  Triple t = bump({{i, 10, 20}, 5}, i % 3);
  out[i] = operations[i % 2](t.a[0] + t.a[1] + t.a[2]);
}

__global__ void local_sort(int* out, int n) {
  int items[16];
  for (int i = 0; i < n; ++i) items[i] = (i * 7 + rank()) % 16;
  for (int i = 1; i < n; ++i)
    for (int j = i; j > 0 && items[j] < items[j - 1]; --j) { int held = items[j]; items[j] = items[j - 1]; items[j - 1] = held; }
  out[rank()] = items[rank() % n];
}

__device__ __noinline__ void add_through(int* place, int amount) { *place += amount; }
__global__ void generic_pointers(int* out) {
  __shared__ int staged[64];
  int i = threadIdx.x, own[2] = {100, 200};
  staged[i] = 300;
  out[i] = 400;
  add_through(i % 3 == 0 ? &own[i % 2] : i % 3 == 1 ? &staged[i] : &out[i], i);
  out[i] += own[0] + own[1] + staged[i];
}

__constant__ int weights[4] = {1, 10, 100, 1000};
__device__ int calls_made = 7;
__global__ void variables(int* out) { out[rank()] = weights[rank() % 4] + (rank() == 0 ? atomicAdd(&calls_made, 1) : 0); }

__global__ void cases(int* out) {
  int i = rank(), value;
  switch (i % 9) {
    case 0: value = out[i] + 11; break;
    case 1: value = i * 3; break;
    case 2: return;
    case 3: case 4: value = i / 3; break;
    case 5: value = __popc(i); break;
    case 6: value = -i; break;
    default: value = i ^ 5;
  }
  out[i] = value;
}

__global__ void warp_tools(int* out) {
  int lane = threadIdx.x % 32, sum = lane;
  for (int gap = 1; gap < 32; gap *= 2) {
    int below = __shfl_up_sync(~0u, sum, gap);
    if (lane >= gap) sum += below;
  }
  int* row = out + 4 * threadIdx.x;
  row[0] = sum;
  row[1] = __ballot_sync(~0u, lane % 3 == 0);
  row[2] = __match_any_sync(~0u, lane / 8);
  row[3] = cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), lane, cg::plus<int>());
}

// The two halves of the warp meet at different instructions.
__global__ void shuffle_across_branch(int* out) {
  int lane = threadIdx.x;
  if (lane < 16) {
    out[lane] = __shfl_xor_sync(~0u, lane * 2, 16);
  } else {
    atomicAdd(&out[lane], __shfl_xor_sync(~0u, lane * 3, 16));
  }
}

__global__ void shuffle_after_returns(int* out, int n) {
  if (threadIdx.x >= n) return;
  out[threadIdx.x] = __shfl_sync(~0u, threadIdx.x, n - 1) + __popc(__ballot_sync(~0u, 1));
}

__global__ void block_votes(int* out) {
  int i = threadIdx.x;
  out[i] = __syncthreads_count(i % 5 == 0) + 1000 * __syncthreads_and(i < 100) + 10000 * __syncthreads_or(i == 69) + 100000 * __syncthreads_and(i != 3);
}

__global__ void producer_consumer(int* out) {
  __shared__ int slot[32];
  int lane = threadIdx.x % 32;
  for (int round = 0; round < 4; ++round) {
    if (threadIdx.x < 32) {
      slot[lane] = round * 100 + lane;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[round * 32 + lane] = slot[31 - lane];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

__global__ void histogram(int* out, float* total) {
  __shared__ int bins[8];
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[rank() % 8], 1);
  atomicAdd(total, 0.5f);
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__global__ void spin_lock(int* lock, int* out) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *(volatile int*)out += 1;
  __threadfence();
  atomicExch(lock, 0);
}

// Each block waits for the one after it.
__global__ void relay(volatile int* out) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x + 1 < gridDim.x) while (out[blockIdx.x + 1] == 0) {}
  out[blockIdx.x] = gridDim.x - blockIdx.x;
}

__global__ void shared_flag(int* out) {
  __shared__ volatile int ready;
  __shared__ int message;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 40) { message = 42; __threadfence_block(); ready = 1; }
  while (ready == 0) {}
  __threadfence_block();
  out[threadIdx.x] = message;
}

__global__ void grid_sync(int* scratch, int* out) {
  scratch[rank()] = rank();
  cg::this_grid().sync();
  out[rank()] = scratch[gridDim.x * blockDim.x - 1 - rank()];
}

__global__ void async_copy(const int* in, int* out) {
  __shared__ __align__(16) int staged[128];
  int i = 4 * threadIdx.x;
  unsigned to = __cvta_generic_to_shared(&staged[i]);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(&in[i]), "r"(threadIdx.x % 5 * 4) : "memory");
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  for (int k = threadIdx.x; k < 128; k += 32) out[k] = staged[k];
}

__global__ void narrow_types(float* out) {
  int i = rank();
  __half2 pair = __hfma2(__floats2half2_rn(i, 1), __float2half2_rn(0.5f), __floats2half2_rn(1, 2));
  __nv_bfloat16 brain = __float2bfloat16(i) * __float2bfloat16(2);
  out[i] = __low2float(pair) + __high2float(pair) + __bfloat162float(brain) + (float)sqrt((double)i * i);
}

__global__ void mathematics(double* out) {
  float x = 0.37f * rank() + 0.1f;
  out[rank()] = sinf(x) + expf(-x) + logf(x) + powf(x, 1.5f) + atan2f(x, 2) + tanh((double)x) + pow((double)x, 0.3) + cos(x * 1e6);
}

__global__ void printing(long long big) {
  if (threadIdx.x % 32 == 1) printf("%d.%03u %5.2f %s %lld%% %c%#x|%-3d|\n", blockIdx.x, threadIdx.x, 1.5f, "text", big, 'c', 255, 7);
}

// The matrices are small whole numbers, so every product is exact. A[r][k] = (r + 2k) % 5, B[k][c] = (3k + c) % 7.
template <int M, int N, int K, typename Stored, typename Element, typename Sum, typename ALayout, typename BLayout>
__device__ void tensor_product(float* out) {
  using namespace nvcuda::wmma;
  constexpr bool a_rows = __is_same(ALayout, row_major), b_rows = __is_same(BLayout, row_major);
  __shared__ __align__(128) Stored a[32 * 32], b[32 * 32];
  __shared__ __align__(128) Sum c[32 * 32];
  for (int i = threadIdx.x; i < 32 * 32; i += 32) {
    int slow = i / 32, fast = i % 32;
    a[i] = Stored(float(a_rows ? (slow + 2 * fast) % 5 : (fast + 2 * slow) % 5));
    b[i] = Stored(float(b_rows ? (3 * slow + fast) % 7 : (3 * fast + slow) % 7));
  }
  __syncwarp();
  fragment<matrix_a, M, N, K, Element, ALayout> a_part;
  fragment<matrix_b, M, N, K, Element, BLayout> b_part;
  fragment<accumulator, M, N, K, Sum> sum;
  fill_fragment(sum, Sum(1.0f));
  load_matrix_sync(a_part, a, 32);
  load_matrix_sync(b_part, b, 32);
  mma_sync(sum, a_part, b_part, sum);
  store_matrix_sync(c, sum, 32, a_rows ? mem_row_major : mem_col_major);
  __syncwarp();
  for (int i = threadIdx.x; i < M * N; i += 32) out[i] = float(a_rows ? c[i / N * 32 + i % N] : c[i % N * 32 + i / N]);
}

using nvcuda::wmma::col_major;
using nvcuda::wmma::row_major;
__global__ void wmma_half(float* out) { tensor_product<16, 16, 16, half, half, float, row_major, col_major>(out); }
__global__ void wmma_half_sum(float* out) { tensor_product<32, 8, 16, half, half, half, col_major, row_major>(out); }
__global__ void wmma_brain(float* out) { tensor_product<8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, row_major, row_major>(out); }
__global__ void wmma_bytes(float* out) { tensor_product<16, 16, 16, signed char, signed char, int, col_major, col_major>(out); }
__global__ void wmma_tf32(float* out) { tensor_product<16, 16, 8, float, nvcuda::wmma::precision::tf32, float, row_major, col_major>(out); }
__global__ void wmma_double(float* out) { tensor_product<8, 8, 4, double, double, double, row_major, col_major>(out); }

__global__ void mma_by_hand(float* out) {
  __shared__ __align__(16) half a[16][16], b[16][8];
  int lane = threadIdx.x;
  for (int i = lane; i < 256; i += 32) a[i / 16][i % 16] = (i / 16 + 2 * (i % 16)) % 5;
  for (int i = lane; i < 128; i += 32) b[i / 8][i % 8] = (3 * (i / 8) + i % 8) % 7;
  __syncwarp();
  unsigned x[4], y[2], a_row = __cvta_generic_to_shared(&a[lane % 16][lane / 16 * 8]), b_row = __cvta_generic_to_shared(&b[lane % 16][0]);
  float d[4] = {1, 1, 1, 1};
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(a_row) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];" : "=r"(y[0]), "=r"(y[1]) : "r"(b_row) : "memory");
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
  for (int i = 0; i < 4; ++i) out[(lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2] = d[i];
}

__global__ void arrive_and_wait(int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> gate;
  __shared__ int staged[96];
  int i = threadIdx.x, value = i;
  if (i == 0) init(&gate, blockDim.x);
  __syncthreads();
  for (int round = 0; round < 3; ++round) {
    staged[i] = value;
    gate.arrive_and_wait();
    value = staged[(i + 31) % 96];
    gate.arrive_and_wait();
  }
  out[i] = value;
}
