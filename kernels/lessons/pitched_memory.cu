// Rows are `width` long and start `pitch` elements apart.
__global__ void petals(float* image, int width, int pitch) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width) return;
  float dx = x - 48.5f, dy = y - 23.5f;
  image[y * pitch + x] =
      __cosf(5 * atan2f(dy, dx) + 0.2f * hypotf(dx, dy));
}
