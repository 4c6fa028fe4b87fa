#include <cstdio>
#include <cstdlib>
#define THREADS 2048
#define NULL_POINTER 0
#define CHECK(call) check(call, __LINE__)

void check(cudaError_t e, int line) {
  if (e == cudaSuccess) return;
  printf("Line %d: %s\n", line, cudaGetErrorString(e));
  exit(1);
}

__global__ void fill(int* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 7;
}

int main() {
  int *out, last;
  CHECK(cudaMalloc(&out, 4096 * sizeof(int)));
  CHECK(cudaMemset(out, 0, 4096 * sizeof(int)));
  int* target = NULL_POINTER ? nullptr : out;
  fill<<<4096 / THREADS, THREADS>>>(target);
  // Was the launch accepted?
  CHECK(cudaDeviceSynchronize());  // Did it end well?
  CHECK(cudaMemcpy(&last, out + 4095, 4,
                   cudaMemcpyDefault));
  printf("It should be 7, and is %d\n", last);
  CHECK(cudaFree(out));
}
