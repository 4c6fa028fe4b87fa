#define SOA 0
// Particles have `fields` floats each. This needs only two.
__global__ void speed(const float* data, float* out,
                      int fields, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float vx = SOA ? data[0 * n + i] : data[i * fields + 0];
  float vy = SOA ? data[1 * n + i] : data[i * fields + 1];
  out[i] = hypotf(vx, vy);
}
