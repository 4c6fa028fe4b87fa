// Written for CUDA 8, which nvcc 13 does not compile as it stands.
#include <nvToolsExt.h>
#include <stdio.h>
#include <texture_fetch_functions.h>

__global__ void sum(int* out) {
  int value = threadIdx.x;
  for (int step = 2; step > 0; step /= 2) value += __shfl_down(value, step);
  if (threadIdx.x == 0) *out = value;
}

int main() {
  struct cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  int* out;
  cudaMallocManaged(&out, 4);
  cudaMemAdvise(out, 4, cudaMemAdviseSetPreferredLocation, 0);
  cudaMemPrefetchAsync(out, 4, 0);
  nvtxRangePushA("sum");
  sum<<<1, 4>>>(out);
  nvtxRangePop();
  cudaMemPrefetchAsync(out, 4, cudaCpuDeviceId, NULL);
  cudaThreadSynchronize();
  printf("%d kHz, overlap %d, sum %d\n", device.clockRate, device.deviceOverlap, *out);
  cudaThreadExit();
}
