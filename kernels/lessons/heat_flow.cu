// One block keeps a plate in shared memory, for many steps.
__global__ void heat(float* out, int steps) {
  __shared__ float t[34][66];
  int x = threadIdx.x + 1, y = 2 * threadIdx.y + 1;
  int me = threadIdx.y * 64 + threadIdx.x;
  for (int i = me; i < 34 * 66; i += 1024)
    t[i / 66][i % 66] = i % 66 / 11 % 2 * min(i / 66 / 9 % 3, 1);
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    float a = t[y][x - 1] + t[y][x + 1] + t[y - 1][x];
    float b = t[y + 1][x - 1] + t[y + 1][x + 1] + t[y + 2][x];
    float both = t[y][x] + t[y + 1][x];
    // Has everyone finished reading?
    t[y][x] = (a + both) / 5, t[y + 1][x] = (b + both) / 5;
  }
  __syncthreads();
  out[(y - 1) * 64 + x - 1] = t[y][x];
  out[y * 64 + x - 1] = t[y + 1][x];
}
