#include <cstdio>
#define MIB 64

__global__ void count(int* threads) {
  atomicAdd(threads, 1);
}

int main() {
  cudaDeviceProp p;
  cudaGetDeviceProperties(&p, 0);
  int sms = p.multiProcessorCount;
  int per_sm = p.maxThreadsPerMultiProcessor;
  printf("%s, capability %d.%d\n",
         p.name, p.major, p.minor);
  printf("SMs: %d\n", sms);
  printf("Threads that fit: %d\n", sms * per_sm);

  size_t before, after, total;
  int *data, ran;
  cudaMemGetInfo(&before, &total);
  if (cudaMalloc(&data, size_t(MIB) << 20)) return 1;
  cudaMemGetInfo(&after, &total);
  printf("Memory: %zu MiB\n", total >> 20);
  printf("Free: %zu MiB\n", before >> 20);
  printf("Allocating took: %zu MiB\n",
         (before - after) >> 20);

  int blocks = 100;
  cudaMemset(data, 0, sizeof ran);
  count<<<blocks, 256>>>(data);
  cudaMemcpy(&ran, data, sizeof ran,
             cudaMemcpyDeviceToHost);
  printf("Threads that ran: %d\n", ran);
  cudaFree(data);
}
