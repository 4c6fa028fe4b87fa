#define FROM 1
struct Weights { float w[8]; };
__constant__ float in_constant[8];

// Eight waves are added up, with weights from one of three places.
__global__ void chord(float* image, const float* in_global,
                      Weights in_parameter) {
  float x = threadIdx.x, y = blockIdx.x, sum = 0;
  #pragma unroll
  for (int k = 0; k < 8; ++k) {
    float w = FROM == 1 ? in_global[k]
            : FROM == 2 ? in_constant[k] : in_parameter.w[k];
    sum += w * __cosf(0.05f * (k * x + (7 - k) * y));
  }
  image[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
