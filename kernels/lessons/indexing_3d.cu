// One thread for each cell of a volume, stored slice by slice.
__global__ void gyroid(float* volume, int side, int depth) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= side || y >= side || z >= depth) return;
  float a = 0.3f * x, b = 0.3f * y, c = 0.5f * z;
  volume[(z * side + y) * side + x] = __sinf(a) * __cosf(b) +
      __sinf(b) * __cosf(c) + __sinf(c) * __cosf(a);
}
