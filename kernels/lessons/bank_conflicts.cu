#define PAD 0
// Each block turns one tile over, through shared memory.
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + PAD];
  int left = blockIdx.x * 32, top = blockIdx.y * 32;
  int x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += blockDim.y)
    tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += blockDim.y)
    out[(left + y) * n + top + x] = tile[x][y];
}
