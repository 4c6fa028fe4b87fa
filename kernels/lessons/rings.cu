// One thread for each element of a picture 256 wide.
__global__ void rings(float* image, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = i % 256 - 128, y = i / 256 - n / 512;
  image[i] = __cosf(0.003f * (x * x + y * y));
}
