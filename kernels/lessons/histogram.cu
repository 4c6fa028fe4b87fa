#define ATOMIC 0
// Throws points at 48 by 24 bins. Sums of randoms make a bell.
__global__ void histogram(const float4* random, int* bins) {
  float4 r = random[blockIdx.x * blockDim.x + threadIdx.x];
  int x = 24 * (r.x + r.y), y = 12 * (r.z + r.w);
  int* bin = &bins[min(y, 23) * 48 + min(x, 47)];
  if (ATOMIC) atomicAdd(bin, 1);
  else *bin += 1;
}
