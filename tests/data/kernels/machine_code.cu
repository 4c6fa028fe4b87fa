// Kernels whose machine code has other accesses than their PTX. Each takes one block of up to 128 threads.
#define STAGE                                                \
  __shared__ float s[1024];                                  \
  const int t = threadIdx.x;                                 \
  for (int i = t; i < 1024; i += blockDim.x) s[i] = in[i];   \
  __syncthreads();

// Three loads become one of 16 bytes, which starts before the first of them.
extern "C" __global__ void last_three(const float* in, float* out) {
  STAGE
  out[t] = s[4 * t + 1] + s[4 * t + 2] + s[4 * t + 3];
}

// Eleven loads become three.
extern "C" __global__ void sliding_window(const float* in, float* out) {
  STAGE
  float sum = 0;
  for (int k = 1; k < 12; ++k) sum += s[4 * t + k] * k;
  out[t] = sum;
}

// Loads merge in pairs inside a loop that ptxas unrolls further.
extern "C" __global__ void row_sum(const float* in, float* out, int n) {
  STAGE
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += s[(t & 3) * 128 + k];
  out[t] = sum;
}

// Four stores become one.
extern "C" __global__ void spread(const float* in, float* out) {
  __shared__ float s[1024];
  const int t = threadIdx.x;
  for (int k = 0; k < 4; ++k) s[4 * t + k] = in[k];
  __syncthreads();
  out[t] = s[t];
}

// A 16-byte load of which one word is used becomes a 4-byte load.
extern "C" __global__ void one_of_four(const float* in, float* out) {
  __shared__ float4 s[128];
  s[threadIdx.x].z = in[threadIdx.x];
  __syncthreads();
  float4 v;
  asm("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
      : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
      : "r"(unsigned(__cvta_generic_to_shared(&s[threadIdx.x / 4 * 4])))
      : "memory");
  out[threadIdx.x] = v.z;
}
