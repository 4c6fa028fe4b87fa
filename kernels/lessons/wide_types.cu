#define WIDTH 4
struct alignas(4 * WIDTH) Pack { float v[WIDTH]; };

// Lane t reads pack number t * stride.
__global__ void look_up(const Pack* in, Pack* out, int stride) {
  __shared__ Pack table[256];
  int t = threadIdx.x;
  table[t] = in[t];
  __syncthreads();
  out[t] = table[t % 32 * stride];
}
