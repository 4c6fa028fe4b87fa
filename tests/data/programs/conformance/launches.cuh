#pragma once

#include <cooperative_groups.h>

#include "show.cuh"

struct Mixed {
  char letter;
  double real;
  short small[3];
};
__global__ void prints(char tag, Mixed mixed, long long big) {
  printf("%c%u: %c %.2f %d %lld %s %5x\n", tag, threadIdx.x, mixed.letter, mixed.real, mixed.small[2], big, "text", 255);
}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void reverse(int* values, int count) {
  extern __shared__ int staged[];
  __shared__ int spare[256];
  spare[threadIdx.x] = values[threadIdx.x];
  staged[count - 1 - threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[count - blockDim.x + threadIdx.x] + spare[0];
}
__global__ void across_grid(int* values) {
  values[blockIdx.x] = blockIdx.x + 1;
  cooperative_groups::this_grid().sync();
  values[gridDim.x + blockIdx.x] = values[gridDim.x - 1 - blockIdx.x];
}
void not_a_kernel() {}

void attributes(int* values) {
  cudaFuncAttributes facts;
  TRY(cudaFuncGetAttributes(&facts, reverse));
  SHOW(facts.sharedSizeBytes), SHOW(facts.maxThreadsPerBlock), SHOW(facts.maxDynamicSharedSizeBytes);
  SHOW(facts.ptxVersion), SHOW(facts.binaryVersion), SHOW(facts.localSizeBytes), SHOW(facts.preferredShmemCarveout);
  SHOW(facts.numRegs > 4 && facts.numRegs <= 32);
  TRY(cudaFuncGetAttributes(&facts, bounded)), SHOW(facts.maxThreadsPerBlock);
  TRY(cudaFuncGetAttributes(&facts, not_a_kernel));
  const char* name = nullptr;
  size_t offset = 0, size = 0;
  TRY(cudaFuncGetName(&name, (void*)reverse)), std::puts(name);
  TRY(cudaFuncGetParamInfo((void*)prints, 1, &offset, &size)), SHOW(offset), SHOW(size);
  TRY(cudaFuncGetParamInfo((void*)prints, 3, &offset, &size));
  TRY(cudaFuncSetCacheConfig(reverse, cudaFuncCachePreferShared));
  TRY(cudaFuncSetSharedMemConfig(reverse, cudaSharedMemBankSizeFourByte));

  int blocks = -1, grid = 0, block = 0;
  for (const int threads : {32, 96, 1024, 2048})
    for (const int shared : {0, 20000, 100000})
      TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, threads, shared)), SHOW(blocks);
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 0, 0));
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 0)), SHOW(blocks);
  TRY(cudaOccupancyMaxPotentialBlockSize(&grid, &block, reverse)), SHOW(grid), SHOW(block);

  LAUNCH(reverse<<<1, 4, 100000>>>(values, 25000));
  TRY(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 300000));
  TRY(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  TRY(cudaFuncSetAttribute(reverse, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  TRY(cudaFuncSetAttribute(reverse, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 32, 100000)), SHOW(blocks);
  LAUNCH(reverse<<<1, 4, 100000>>>(values, 25000));
  show_device("reversed", values, 4);
}

void launches() {
  int* values = zeros<int>(8);
  LAUNCH(iota<<<2, 4>>>(values, 0));
  LAUNCH(iota<<<0, 4>>>(values, 0));
  LAUNCH(iota<<<1, 0>>>(values, 0));
  LAUNCH(iota<<<1, 1025>>>(values, 0));
  LAUNCH(iota<<<1, dim3(32, 33)>>>(values, 0));
  LAUNCH(iota<<<1, dim3(1, 1, 65)>>>(values, 0));
  LAUNCH(iota<<<dim3(1, 65536), 1>>>(values, 0));
  LAUNCH(iota<<<1, 1, 49153>>>(values, 0));
  LAUNCH(bounded<<<1, 65>>>());
  TRY(cudaDeviceSynchronize());
  attributes(values);

  int first = 50;
  void* arguments[] = {&values, &first};
  TRY(cudaLaunchKernel((void*)iota, 1, 2, arguments, 0, 0));
  TRY(cudaLaunchKernel((void*)not_a_kernel, 1, 2, arguments, 0, 0));
  cudaLaunchConfig_t configuration = {1, 2};
  TRY(cudaLaunchKernelEx(&configuration, iota, values + 2, 60));
  show_device("launched", values, 4);
  TRY(cudaLaunchCooperativeKernel((void*)across_grid, 4, 1, arguments, 0, 0));
  TRY(cudaLaunchCooperativeKernel((void*)across_grid, 100000, 1, arguments, 0, 0));
  show_device("across the grid", values, 8);

  // A kernel's output comes with the next synchronize.
  prints<<<1, 2>>>('t', {'m', 2.5, {1, 2, -3}}, 1LL << 40);
  std::puts("after the launch");
  cudaDeviceSynchronize();
  std::puts("after the synchronize");
}
