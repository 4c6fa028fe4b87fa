// Kinds of work that whole programs give the CPU engine, for the benchmark.
extern "C" __global__ void series(double* out, int n) {
  for (int i = 1; i <= n; ++i) *static_cast<volatile double*>(out) += 1.0 / i / i;
}

extern "C" __global__ void tangents(double* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double sum = 0;
  for (int k = 0; k < n; ++k) sum += tan(0.1 * k + i) * sinf(k + sum);
  out[i] = sum;
}

extern "C" __global__ void count_down(double* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] += 1;
  if (i == 0 && n > 1) count_down<<<gridDim, blockDim, 0, cudaStreamTailLaunch>>>(out, n - 1);
}
