// Launch with mirror<<<grid, block, shared_bytes, stream>>>.
__global__ void mirror(const float* in, float* out) {
  extern __shared__ float row[];  // shared_bytes long
  int t = threadIdx.x, first = blockIdx.x * blockDim.x;
  row[t] = in[first + t];
  __syncthreads();
  out[first + t] = row[blockDim.x - 1 - t];
}
