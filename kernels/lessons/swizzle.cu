// Row y keeps its column x at x ^ (y & mask).
__global__ void transpose(const float* in, float* out,
                          int n, int mask) {
  __shared__ float tile[32][32];
  int left = blockIdx.x * 32, top = blockIdx.y * 32;
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x ^ (y & mask)] = in[(top + y) * n + left + x];
  __syncthreads();
  out[(left + y) * n + top + x] = tile[x][y ^ (x & mask)];
}
