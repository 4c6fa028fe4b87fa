#include <cstdio>
const int W = 13, H = 6, D = 3;

// A ring that is wider in each slice.
__host__ __device__ char ring(int x, int y, int z) {
  int u = x - 6, v = 2 * y - 5, r2 = u * u + v * v;
  return r2 > 9 * z && r2 < 12 * z + 10 ? '#' : '.';
}

__global__ void draw(cudaPitchedPtr volume) {
  int x = threadIdx.x, y = threadIdx.y, z = blockIdx.x;
  size_t row_bytes = W;
  char* cells = (char*)volume.ptr;
  cells[(z * H + y) * row_bytes + x] = ring(x, y, z);
}

int main() {
  char host[D][H][W];
  cudaMemcpy3DParms copy{};
  copy.extent = make_cudaExtent(W, H, D);  // W bytes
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
