#include <mma.h>
#define TENSOR 0
using namespace nvcuda::wmma;
// One warp makes one 16 by 16 tile of c = a b.
__global__ void multiply(const half* a, const half* b,
                         float* c, int n) {
  a += blockIdx.y * 16 * n, b += blockIdx.x * 16;
  c += blockIdx.y * 16 * n + blockIdx.x * 16;
#if TENSOR
  fragment<matrix_a, 16, 16, 16, half, row_major> as;
  fragment<matrix_b, 16, 16, 16, half, row_major> bs;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(as, a + k, n);
    load_matrix_sync(bs, b + k * n, n);
    mma_sync(sum, as, bs, sum);
  }
  store_matrix_sync(c, sum, n, mem_row_major);
#else
  int x = threadIdx.x % 16;
  for (int y = threadIdx.x / 16; y < 16; y += 2) {
    float sum = 0;
    for (int k = 0; k < n; ++k)
      sum += float(a[y * n + k]) * float(b[k * n + x]);
    c[y * n + x] = sum;
  }
#endif
}
