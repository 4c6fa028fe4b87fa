#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define TYPE 1
// Block b adds 1 to each of the counters from b / 64 on.
__global__ void count(void* counters) {
  int i = threadIdx.x;
  if (i < blockIdx.x / 64) return;
  if (TYPE == 1) atomicAdd((__nv_bfloat16*)counters + i, 1.0f);
  if (TYPE == 2) atomicAdd((__half*)counters + i, 1.0f);
  if (TYPE == 3) atomicAdd((float*)counters + i, 1.0f);
}
