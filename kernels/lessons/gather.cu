// Thread i reads element offset + i * stride.
__global__ void gather(const float* in, float* out,
                       int offset, int stride) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[offset + i * stride];
}
