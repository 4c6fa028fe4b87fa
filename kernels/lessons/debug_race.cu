// Running sums along each row, in seven doubling steps.
__global__ void scan(const float* in, float* out) {
  __shared__ float s[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  s[t] = in[i] - 0.5f;
  for (int d = 1; d < 128; d *= 2) {
    __syncthreads();
    float left = t >= d ? s[t - d] : 0;
    s[t] += left;
  }
  out[i] = s[t];
}
