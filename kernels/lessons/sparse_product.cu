// y = A x. Row r of A has the entries start[r] to start[r + 1].
// `team` lanes share a row.
__global__ void spmv(const int* start, const int* column,
                     const float* value, const float* x,
                     float* y, int team) {
  int t = blockIdx.x * blockDim.x + threadIdx.x, r = t / team;
  float sum = 0;
  #pragma unroll 1
  for (int i = start[r] + t % team; i < start[r + 1]; i += team)
    sum += value[i] * x[column[i]];
  for (int d = team / 2; d > 0; d /= 2)
    sum += __shfl_down_sync(~0u, sum, d);
  if (t % team == 0) y[r] = sum;
}
