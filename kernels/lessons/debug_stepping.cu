// Halve even numbers, triple odd ones and add 1, until 1 is left.
__global__ void collatz(int* lengths, int first) {
  int n = first + threadIdx.x, steps = 0;
  while (n != 1) {
    if (n % 2 == 0) n /= 2;
    else n = 3 * n + 1;
    ++steps;
  }
  lengths[threadIdx.x] = steps;
}
