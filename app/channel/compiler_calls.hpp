#pragma once

#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>

/// What nvcc's generated host code calls. The toolkit declares these only for nvcc.
extern "C" {
void** __cudaRegisterFatBinary(void* binary);
void __cudaRegisterFatBinaryEnd(void** module);
void __cudaUnregisterFatBinary(void** module);
char __cudaInitModule(void** module);
void __cudaRegisterFunction(void** module, const char* function, char*, const char* symbol, int, uint3*, uint3*, dim3*,
                            dim3*, int*);
void __cudaRegisterVar(void** module, char* variable, char*, const char* symbol, int, size_t bytes, int, int);
void __cudaRegisterManagedVar(void** module, void** pointer, char*, const char* symbol, int, size_t bytes, int, int);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream);
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream);
}
