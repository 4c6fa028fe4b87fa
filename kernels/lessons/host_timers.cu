#include <chrono>
#include <cstdio>
#define ROUNDS 1000000
using Clock = std::chrono::steady_clock;

__global__ void churn(float* out, int rounds) {
  float v = 0.3f;
  while (rounds-- > 0) v = 3.9f * v * (1 - v);
  out[threadIdx.x] = v;
}

int main() {
  float *out, ms;
  cudaEvent_t start, stop;
  cudaMalloc(&out, 32 * sizeof(float));
  cudaEventCreate(&start), cudaEventCreate(&stop);
  churn<<<1, 32>>>(out, 1);  // Loads the code.
  cudaDeviceSynchronize();

  auto began = Clock::now();
  cudaEventRecord(start);
  churn<<<1, 32>>>(out, ROUNDS);
  cudaEventRecord(stop);
  // The launch has returned. Has the kernel?
  std::chrono::duration<double> host =
      Clock::now() - began;
  bool done = cudaEventQuery(stop) == cudaSuccess;

  cudaEventSynchronize(stop);
  cudaEventElapsedTime(&ms, start, stop);
  printf("Host timer: %.3f ms\n", 1000 * host.count());
  printf("It stopped %s the kernel\n",
         done ? "after" : "before");
  printf("Events: %.3f ms\n", ms);
  cudaEventDestroy(start), cudaEventDestroy(stop);
  cudaFree(out);
}
