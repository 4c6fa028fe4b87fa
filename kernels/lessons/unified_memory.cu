#include <cstdio>
#define PREFETCH 0

__global__ void twice(int* values, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] *= 2;
}

int main() {
  const int n = 1 << 20, bytes = n * sizeof(int);
  int* values;  // For the host and the GPU alike.
  cudaMallocManaged(&values, bytes);
  for (int i = 0; i < n; ++i) values[i] = i;

  cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  twice<<<1, 32>>>(nullptr, 0);  // Loads the code.
  if (PREFETCH)
    cudaMemPrefetchAsync(values, bytes, gpu, 0);
  cudaEventRecord(start);
  twice<<<n / 256, 256>>>(values, n);
  cudaEventRecord(stop);
  // No copy waits for the kernel here.
  int wrong = 0;
  for (int i = n - 1; i >= 0; --i)
    wrong += values[i] != 2 * i;

  float ms;
  cudaEventSynchronize(stop);
  cudaEventElapsedTime(&ms, start, stop);
  printf("Kernel: %.3f ms\n", ms);
  printf("Wrong values: %d\n", wrong);
  cudaEventDestroy(start), cudaEventDestroy(stop);
  cudaFree(values);
}
