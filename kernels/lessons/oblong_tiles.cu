#define PAD 0
// A tile 32 wide and 16 high becomes one 16 wide and 32 high.
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[16][32 + PAD];
  int left = blockIdx.x * 32, top = blockIdx.y * 16;
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  int t = y * 32 + x, row = t / 16, column = t % 16;
  out[(left + row) * n + top + column] = tile[column][row];
}
