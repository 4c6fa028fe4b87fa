// However few the threads, they share out all n elements.
__global__ void plaid(float* image, int n, int stride) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = first; i < n; i += stride)
    image[i] = (i % 128) ^ (i / 128);
}
