#define UNROLL 1
// Each thread keeps a small array of its own.
__global__ void steps(float* image) {
  float x = 0.05f * threadIdx.x, y = 0.1f * blockIdx.x, v[8];
  #pragma unroll
  for (int k = 0; k < 8; ++k) v[k] = __sinf(k * x + y);
  float top = -1;
  constexpr int copies = UNROLL;
  #pragma unroll copies
  for (int k = 0; k < 8; ++k) top = fmaxf(top, v[k] / (k + 1));
  image[blockIdx.x * blockDim.x + threadIdx.x] = top;
}
