// One matrix sum, for any shape of block.
__global__ void add(const float* a, const float* b, float* sum,
                    int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int i = y * width + x;
  if (x < width && y < height) sum[i] = a[i] + b[i];
}
