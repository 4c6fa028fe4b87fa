// A tree of launches, for the manual's picture.
__global__ void finish(int* data) { data[0] = -data[0]; }

__global__ void halve(int* data, int size) {
  data[threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x < 2 && size > 8) halve<<<1, size / 2>>>(data + threadIdx.x * size / 2, size / 2);
  if (threadIdx.x == 0 && size == 32) finish<<<1, 1, 0, cudaStreamTailLaunch>>>(data);
}
