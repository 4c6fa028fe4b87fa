// The host copies 8 by 8 texels into a CUDA array, and makes a
// texture object that says how to filter and address them.
__global__ void magnify(cudaTextureObject_t tex, float* image) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  float u = (x - 47.5f) / 64, v = (y + 0.5f) / 64;
  image[y * 160 + x] = tex2D<float>(tex, u, v);
}
