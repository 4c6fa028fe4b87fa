// One thread paints one pixel.
__global__ void ripples(float* image, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;

  float a = hypotf(x - 0.3f * width, y - 0.4f * height);
  float b = hypotf(x - 0.7f * width, y - 0.6f * height);
  image[y * width + x] = __cosf(0.3f * a) + __cosf(0.3f * b);
}
