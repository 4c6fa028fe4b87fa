// The host's loop: step<<<grid, block>>>(now, next, rate);
//                  std::swap(now, next);
__global__ void step(float* now, float* next, float rate) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int i = y * 96 + x;
  int r2 = (x - 30) * (x - 30) + (y - 24) * (y - 24);
  bool edge = x == 0 || x == 95 || y == 0 || y == 47;
  bool heater = (r2 > 121 && r2 < 169) ||
                (x == 68 && y > 10 && y < 38);
  float t = 0;  // The edge is kept cold.
  if (!edge) t = now[i] + rate * (now[i - 1] + now[i + 1] +
                 now[i - 96] + now[i + 96] - 4 * now[i]);
  next[i] = heater ? 1 : t;
}
