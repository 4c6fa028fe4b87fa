// Each block fills a row. One then adds all rows up, at the end.
__global__ void total(volatile float* rows, int* done, int last) {
  __shared__ int ticket;
  int x = threadIdx.x, n = gridDim.x;
  rows[blockIdx.x * 64 + x] = (x / 4 + blockIdx.x) % 4;
  __threadfence();  // The row must be seen before the ticket.
  __syncthreads();
  if (x == 0) ticket = atomicAdd(done, 1);
  __syncthreads();
  if (ticket != last) return;
  __threadfence();
  float sum = 0;
  for (int b = 0; b < n; ++b) sum += rows[b * 64 + x];
  rows[n * 64 + x] = sum / n;
}
