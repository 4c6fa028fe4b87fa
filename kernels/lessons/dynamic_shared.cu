#define DYNAMIC 0
// Each block blurs one row, which it keeps in shared memory.
__global__ void blur_row(const float* in, float* out) {
#if DYNAMIC
  extern __shared__ float row[];  // as long as the launch says
#else
  __shared__ float row[10240];    // long enough for anything
#endif
  int x = threadIdx.x, width = blockDim.x;
  row[x] = in[blockIdx.x * width + x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += row[(x + k) % width];
  out[blockIdx.x * width + x] = sum / 16;
}
