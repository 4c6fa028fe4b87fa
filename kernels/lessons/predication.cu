#define ARM 1
// Odd lanes have an extra job, of ARM steps.
__global__ void odd_job(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = in[i];
  if (i % 2 == 1) {
    #pragma unroll
    for (int r = 0; r < ARM; ++r) v = 0.7f - v * v;
  }
  out[i] = v;
}
