#define RUNG 1
#define DIAGONAL 0
// Each block turns over a 32 by 32 tile, in four unrolled steps.
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][33];
  int bx = (blockIdx.x + DIAGONAL * blockIdx.y) % gridDim.x;
  int by = DIAGONAL ? blockIdx.x : blockIdx.y;
  in += 32 * (by * n + bx), out += 32 * (bx * n + by);
  int x = threadIdx.x;
  #pragma unroll
  for (int k = 0, y = threadIdx.y; k < 4; ++k, y += 8) {
    if (RUNG == 1) out[x * n + y] = in[y * n + x];
    if (RUNG == 2) out[y * n + x] = in[x * n + y];
    if (RUNG == 3) tile[y][x] = in[y * n + x];
  }
  if (RUNG < 3) return;
  __syncthreads();
  #pragma unroll
  for (int k = 0, y = threadIdx.y; k < 4; ++k, y += 8)
    out[y * n + x] = tile[x][y];
}
