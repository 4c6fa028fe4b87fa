// sum = A + A transposed, from CSR into a dense matrix of zeros.
// One block takes one row of A.
__global__ void add(const int* start, const int* column,
                    const float* value, float* sum) {
  int r = blockIdx.x, n = gridDim.x;
  int i = start[r] + threadIdx.x;
  if (i < start[r + 1]) {
    atomicAdd(&sum[r * n + column[i]], value[i]);
    atomicAdd(&sum[column[i] * n + r], value[i]);
  }
}
