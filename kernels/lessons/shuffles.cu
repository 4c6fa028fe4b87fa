#define SHUFFLE 0
// Halve in shared memory down to one warp, then finish there.
__global__ void reduce(const float* in, float* sums, int each) {
  __shared__ float s[256];
  int t = threadIdx.x;
  float v = 0;
  for (int k = 0; k < each; ++k)
    v += in[(blockIdx.x * each + k) * 256 + t];
  #pragma unroll
  for (int half = 128; half > 0; half /= 2) {
    if (SHUFFLE && half < 32) {
      if (t < 32) v += __shfl_down_sync(~0u, v, half);
    } else {
      if (t >= half && t < 2 * half) s[t] = v;
      __syncthreads();
      if (t < half) v += s[t + half];
    }
  }
  if (t == 0) sums[blockIdx.x] = v;
}
