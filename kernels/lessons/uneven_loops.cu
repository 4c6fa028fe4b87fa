// Each pixel counts the steps until its point escapes.
__global__ void mandelbrot(float* image, int limit) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  float cr = (x - 176) / 56.0f, ci = (y - 64) / 56.0f;
  float r = 0, i = 0;
  int n = 0;
  for (; n < limit && r * r + i * i < 4; ++n) {
    float next = r * r - i * i + cr;
    i = 2 * r * i + ci, r = next;
  }
  image[y * 288 + x] = sqrtf(n);
}
