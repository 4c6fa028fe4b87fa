#include <cstdio>
#define MAPPED 0
#define PASSES 1

__global__ void add_one(int* values, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] += 1;
}

int main() {
  const int n = 1 << 20, bytes = n * sizeof(int);
  int *host, *device;
  cudaHostAlloc(&host, bytes, cudaHostAllocMapped);
  if (MAPPED)
    cudaHostGetDevicePointer(&device, host, 0);
  else
    cudaMalloc(&device, bytes);
  for (int i = 0; i < n; ++i) host[i] = i;

  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  add_one<<<1, 32>>>(device, 0);  // Loads the code.
  cudaEventRecord(start);
  if (!MAPPED)
    cudaMemcpy(device, host, bytes, cudaMemcpyDefault);
  for (int pass = 0; pass < PASSES; ++pass)
    add_one<<<n / 256, 256>>>(device, n);
  if (!MAPPED)
    cudaMemcpy(host, device, bytes, cudaMemcpyDefault);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);

  float ms;
  int wrong = 0;
  cudaEventElapsedTime(&ms, start, stop);
  for (int i = 0; i < n; ++i)
    wrong += host[i] != i + PASSES;
  printf("Time: %.3f ms\n", ms);
  printf("Wrong values: %d\n", wrong);
  cudaEventDestroy(start), cudaEventDestroy(stop);
  if (!MAPPED) cudaFree(device);
  cudaFreeHost(host);
}
