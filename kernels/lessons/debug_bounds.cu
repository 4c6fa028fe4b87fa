// The slope of a picture, from each pixel to the next one down.
__global__ void slope(const float* in, float* out, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int below = min(y + 1, height);
  out[y * 96 + x] = in[below * 96 + x] - in[y * 96 + x];
}
