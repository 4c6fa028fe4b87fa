// Lane t reads word t * stride of a table in shared memory.
__global__ void look_up(float* out, int stride) {
  __shared__ float table[2048];
  int t = threadIdx.x;
  for (int i = t; i < 2048; i += blockDim.x) table[i] = i;
  __syncthreads();
  out[t] = table[t % 32 * stride];
}
