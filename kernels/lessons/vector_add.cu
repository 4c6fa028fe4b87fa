#include <cstdio>
#include <vector>

__global__ void add(const float* a, float* b, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) b[i] += a[i];
}

int main() {
  const int n = 1 << 18, bytes = n * sizeof(float);
  std::vector<float> a(n, 1), b(n, 2);
  float *d_a, *d_b;
  cudaMalloc(&d_a, bytes);
  cudaMalloc(&d_b, bytes);
  cudaMemcpy(d_a, a.data(), bytes,
             cudaMemcpyHostToDevice);
  cudaMemcpy(d_b, b.data(), bytes,
             cudaMemcpyHostToDevice);
  add<<<(n + 255) / 256, 256>>>(d_a, d_b, n);
  // The sums are still on the GPU.
  cudaFree(d_a);

  int wrong = 0;
  for (float sum : b) wrong += sum != 3;
  printf("1 + 2 = %g\n", b[0]);
  printf("Wrong sums: %d\n", wrong);
}
