#include <cstdio>
#define MAPPED 0
#define PASSES 1

__global__ void add_one(int* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

int main() {
  const int n = 1 << 20, bytes = n * sizeof(int);
  int *host, *device;
  cudaHostAlloc(&host, bytes, cudaHostAllocMapped);
  if (MAPPED) cudaHostGetDevicePointer(&device, host, 0);
  else cudaMalloc(&device, bytes);
  add_one<<<1, 32>>>(device);  // The first launch loads the code.
  cudaDeviceSynchronize();
  for (int i = 0; i < n; ++i) host[i] = i;

  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  cudaEventRecord(start);
  if (!MAPPED) cudaMemcpy(device, host, bytes, cudaMemcpyDefault);
  for (int pass = 0; pass < PASSES; ++pass)
    add_one<<<n / 256, 256>>>(device);
  if (!MAPPED) cudaMemcpy(host, device, bytes, cudaMemcpyDefault);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);

  float ms;
  int wrong = 0;
  cudaEventElapsedTime(&ms, start, stop);
  for (int i = 0; i < n; ++i) wrong += host[i] != i + PASSES;
  printf("Time: %.3f ms\nWrong values: %d\n", ms, wrong);
  cudaEventDestroy(start), cudaEventDestroy(stop);
  if (!MAPPED) cudaFree(device);
  cudaFreeHost(host);
}
