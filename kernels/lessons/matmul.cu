#define TILE 1
// c = a b. TILE = 1 reads every operand from global memory.
__global__ void multiply(const float* a, const float* b,
                         float* c, int n) {
  __shared__ float as[16][TILE], bs[TILE][16];
  int tx = threadIdx.x, x = blockIdx.x * 16 + tx;
  int ty = threadIdx.y, y = blockIdx.y * 16 + ty;
  float sum = 0;
  for (int k = 0; k < n; k += TILE) {
    if (TILE == 1) { sum += a[y * n + k] * b[k * n + x]; continue; }
    if (tx < TILE) as[ty][tx] = a[y * n + k + tx];
    if (ty < TILE) bs[ty][tx] = b[(k + ty) * n + x];
    __syncthreads();
    for (int j = 0; j < TILE; ++j) sum += as[ty][j] * bs[j][tx];
    __syncthreads();
  }
  c[y * n + x] = sum;
}
