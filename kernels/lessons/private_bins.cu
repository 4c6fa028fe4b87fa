// Each block counts in shared memory, then adds its totals.
// Lanes spread over `copies` copies of the 8 bins.
__global__ void histogram(const float* in, int* bins,
                          int copies) {
  __shared__ int mine[8][32];
  int t = threadIdx.x;
  mine[t / 32][t % 32] = 0;
  __syncthreads();
  for (int i = t; i < 2048; i += 256) {
    float v = in[blockIdx.x * 2048 + i];
    atomicAdd(&mine[int(8 * v * v)][t % copies], 1);
  }
  __syncthreads();
  int sum = mine[t / 32][t % 32];
  for (int d = 16; d > 0; d /= 2)
    sum += __shfl_down_sync(~0u, sum, d);
  if (t % 32 == 0) atomicAdd(&bins[t / 32], sum);
}
