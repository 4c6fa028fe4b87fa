// Each thread draws one pixel, then takes the opposite one.
__global__ void turn_over(float* image) {
  __shared__ float tile[16][32];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = hypotf(x, y) + blockIdx.x;
  // Is the opposite pixel there yet?
  float opposite = tile[15 - y][31 - x];
  image[(y * gridDim.x + blockIdx.x) * 32 + x] = opposite;
}
