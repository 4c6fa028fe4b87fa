// The host allocates, copies, launches and frees:
//   cudaMalloc(&x, bytes);
//   cudaMemcpy(x, host_x, bytes, cudaMemcpyHostToDevice);
//   saxpy<<<blocks, threads>>>(a, x, y, n);
//   cudaFree(x);
__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
