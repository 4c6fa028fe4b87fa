__constant__ float taps[9] = {1, 8, 28, 56, 70, 56, 28, 8, 1};
// A blur along each row. Lanes start `skew` taps apart.
__global__ void blur(const float* in, float* out, int skew) {
  __shared__ float row[128 + 8];  // with a halo on both sides
  int x = threadIdx.x, first = blockIdx.x * 128;
  for (int i = x; i < 128 + 8; i += 128)
    row[i] = in[first + min(max(i - 4, 0), 127)];
  __syncthreads();
  float sum = 0;
  for (int step = 0; step < 9; ++step) {
    int k = (step + x * skew) % 9;
    sum += taps[k] * row[x + k];
  }
  out[first + x] = sum / 256;
}
