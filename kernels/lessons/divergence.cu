// Runs of `group` threads take turns between two jobs.
__global__ void two_jobs(float* out, int group, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = 0.1f + 0.8f * threadIdx.x / blockDim.x;
  if (i / group % 2 == 0) {
    #pragma unroll 1
    for (int r = 0; r < rounds; ++r) v = 3.7f * v * (1 - v);
  } else {
    #pragma unroll 1
    for (int r = 0; r < rounds; ++r) v = __sinf(3 * v);
  }
  out[i] = v;
}
