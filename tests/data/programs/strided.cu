// Copies every element, then every eighth one that is marked. `strided N` does so for N elements.
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void pick(const int* marks, float* out, int n, int stride) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) * stride;
  if (i < n && marks[i]) out[i] = i;
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 65536;
  std::vector<int> marks(n);
  for (int i = 0; i < n; ++i) marks[i] = i < n / 4;

  int* device_marks;
  float* out;
  cudaMalloc(&device_marks, n * sizeof(int));
  cudaMalloc(&out, n * sizeof(float));
  cudaMemcpy(device_marks, marks.data(), n * sizeof(int), cudaMemcpyHostToDevice);
  pick<<<n / 256, 256>>>(device_marks, out, n, 1);
  pick<<<n / 8 / 128, 128>>>(device_marks, out, n, 8);

  float last;
  cudaMemcpy(&last, out + n / 4 - 1, sizeof last, cudaMemcpyDeviceToHost);
  printf("Elements: %d\nLast marked: %g\n", n, last);
  cudaFree(device_marks);
  return 0;
}
