// cudaGraphicsGLRegisterBuffer, once. Then for each frame:
// cudaGraphicsMapResources, launch, ...UnmapResources, draw.
__global__ void plasma(uchar4* pixels, int width, float time) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width) return;
  float v = __sinf(0.04f * x + time) + __sinf(0.07f * y - time) +
            __sinf(0.06f * hypotf(x - 160, y - 60) - 2 * time);
  pixels[y * width + x] = make_uchar4(128 + 127 * __sinf(v),
      128 + 127 * __sinf(v + 2), 128 + 127 * __sinf(v + 4), 255);
}
