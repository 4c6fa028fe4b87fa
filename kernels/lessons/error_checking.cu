// After a launch, the host should ask twice:
//   cudaGetLastError();       was the launch accepted?
//   cudaDeviceSynchronize();  did the kernel end well?
__global__ void dome(float* height, float radius) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  float square = radius * radius - x * x - y * y;
  assert(square >= 0);
  height[y * 64 + x] = sqrtf(square);
}
