// Every thread runs all of this, with indices of its own.
__global__ void hello(int* numbers) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  printf("Hello from thread %d of block %d\n",
         threadIdx.x, blockIdx.x);
  numbers[i] = i;
}
