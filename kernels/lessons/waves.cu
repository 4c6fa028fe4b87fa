// A grid-stride loop lets the grid be any size.
__global__ void stripes(float* image, int n) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = first; i < n; i += gridDim.x * blockDim.x)
    image[i] = (i % 1024 + i / 1024) % 128;
}
