// Whole blocks rarely fit the data exactly.
__global__ void waves(float* image, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i % 100, y = i / 100;
  image[i] = __sinf(0.2f * x + 2 * __sinf(0.25f * y));
}
