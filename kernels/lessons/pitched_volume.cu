#include <cstdio>
const int W = 13, H = 6, D = 3;

// Each slice gets a ring, wider than the one before.
__host__ __device__ char ring(int x, int y, int z) {
  int r2 = (x - 6) * (x - 6) + (2 * y - 5) * (2 * y - 5);
  return r2 > 9 * z && r2 < 12 * z + 10 ? '#' : '.';
}

__global__ void draw(cudaPitchedPtr volume) {
  int x = threadIdx.x, y = threadIdx.y, z = blockIdx.x;
  size_t row_bytes = W;
  ((char*)volume.ptr)[(z * H + y) * row_bytes + x] = ring(x, y, z);
}

int main() {
  char host[D][H][W];
  cudaMemcpy3DParms copy{};
  copy.extent = make_cudaExtent(W, H, D);  // W is in bytes.
  cudaMalloc3D(&copy.srcPtr, copy.extent);
  cudaMemset3D(copy.srcPtr, '?', copy.extent);
  draw<<<D, dim3(W, H)>>>(copy.srcPtr);
  copy.dstPtr = make_cudaPitchedPtr(host, W, W, H);
  copy.kind = cudaMemcpyDeviceToHost;
  cudaMemcpy3D(&copy);
  cudaFree(copy.srcPtr.ptr);

  int wrong = 0;
  for (int y = 0; y < H; ++y, puts(""))
    for (int z = 0; z < D; ++z) {
      printf("%.*s  ", W, host[z][y]);
      for (int x = 0; x < W; ++x)
        wrong += host[z][y][x] != ring(x, y, z);
    }
  printf("Pitch: %zu bytes\n", copy.srcPtr.pitch);
  printf("Wrong cells: %d\n", wrong);
}
