#pragma once

#include <cstdio>
#include <vector>

// Prints a call and its result, and clears the thread's last error.
#define TRY(...) (report(#__VA_ARGS__, (__VA_ARGS__)), cudaGetLastError())
// The same, leaving the last error alone.
#define PEEK(...) report(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, report(#__VA_ARGS__, cudaGetLastError()))
#define SHOW(...) std::printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

inline void report(const char* call, cudaError_t result) { std::printf("%s: %s\n", call, cudaGetErrorName(result)); }

template <typename T>
void show_device(const char* name, const T* values, int count) {
  std::vector<T> copy(count);
  cudaMemcpy(copy.data(), values, count * sizeof(T), cudaMemcpyDefault);
  std::printf("%s:", name);
  for (const T value : copy) std::printf(" %g", double(value));
  std::puts("");
}

template <typename T>
T* zeros(int count) {
  T* values;
  cudaMalloc(&values, count * sizeof(T));
  cudaMemset(values, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return values;
}

__global__ void iota(int* out, int first) { out[blockIdx.x * blockDim.x + threadIdx.x] = first + blockIdx.x * blockDim.x + threadIdx.x; }
// Shows the order in which launches ran.
__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }
