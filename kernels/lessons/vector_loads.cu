#define WIDTH 1
struct alignas(4 * WIDTH) Pack { float v[WIDTH]; };  // as float4

__global__ void twice(const float* in, Pack* out, int offset) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Pack pack = reinterpret_cast<const Pack*>(in + offset)[i];
  for (float& v : pack.v) v *= 2;
  out[i] = pack;
}
