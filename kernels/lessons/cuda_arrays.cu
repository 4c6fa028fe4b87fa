#include <cstdio>
#include <set>

// Stretches 4 by 2 texels over 40 by 6 letters.
__global__ void stretch(cudaTextureObject_t texture,
                        char* text) {
  int x = threadIdx.x, y = threadIdx.y;
  float v = tex2D<float>(texture, (x + .5f) / 10,
                         (y + .5f) / 3);
  text[y * 40 + x] = ".:-=+*%#"[int(7.99f * v)];
}

int main() {
  float texels[2][4] = {{0, 1, 0, 1}, {1, 0, 1, 0}};
  cudaArray_t array;
  auto format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&array, &format, 4, 2);
  cudaMemcpy2DToArray(array, 0, 0, texels, 16, 16, 2,
                      cudaMemcpyHostToDevice);
  cudaResourceDesc what{cudaResourceTypeArray};
  what.res.array.array = array;
  cudaTextureDesc how{};
  how.addressMode[0] = how.addressMode[1] =
      cudaAddressModeClamp;
  how.filterMode = cudaFilterModePoint;
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &what, &how, 0);

  char *d_text, text[240];
  cudaMalloc(&d_text, 240);
  stretch<<<1, dim3(40, 6)>>>(texture, d_text);
  cudaMemcpy(text, d_text, 240, cudaMemcpyDeviceToHost);
  for (int y = 0; y < 6; ++y)
    printf("%.40s\n", text + 40 * y);
  printf("Shades: %zu\n",
         std::set<char>(text, text + 240).size());
  cudaDestroyTextureObject(texture);
  cudaFreeArray(array);
  cudaFree(d_text);
}
