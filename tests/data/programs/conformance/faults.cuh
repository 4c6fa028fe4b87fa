#pragma once

#include <cassert>
#include <chrono>
#include <thread>

#include "show.cuh"

// After a fault, calls that need the device keep failing.
void after_fault() {
  int* fresh;
  int value = 0;
  cudaStream_t stream;
  cudaEvent_t event;
  cudaDeviceProp properties;
  size_t bytes;
  PEEK(cudaDeviceSynchronize());
  PEEK(cudaPeekAtLastError());
  PEEK(cudaGetLastError());
  PEEK(cudaGetLastError());
  TRY(cudaDeviceSynchronize());
  TRY(cudaMalloc(&fresh, 4));
  TRY(cudaMallocHost(&fresh, 4));
  TRY(cudaMemcpy(&value, &bytes, 4, cudaMemcpyDefault));
  TRY(cudaFree(nullptr));
  TRY(cudaStreamCreate(&stream));
  TRY(cudaEventCreate(&event));
  TRY(cudaStreamQuery(0));
  TRY(cudaMemGetInfo(&bytes, &bytes));
  LAUNCH(append_digit<<<1, 1>>>(nullptr, 1));
  TRY(cudaGetDevice(&value));
  TRY(cudaSetDevice(0));
  TRY(cudaGetDeviceCount(&value));
  TRY(cudaGetDeviceProperties(&properties, 0));
  TRY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  TRY(cudaDeviceReset());
}

__global__ void needs_small(int value) { assert(value < 3); }
__global__ void stops() { __trap(); }
__global__ void says_hello() { printf("hello\n"); }
__device__ int survivor = 1;

void illegal_address() { iota<<<1, 1>>>(nullptr, 0), after_fault(); }
void misaligned() { iota<<<1, 1>>>((int*)(zeros<char>(16) + 1), 0), after_fault(); }
void asserts() { needs_small<<<1, 1>>>(3), after_fault(); }
void traps() { stops<<<1, 1>>>(), after_fault(); }

void reset() {
  int *old = zeros<int>(1), value = 2;
  cudaMemcpyToSymbol(survivor, &value, 4);
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  says_hello<<<1, 1>>>();
  TRY(cudaDeviceReset());
  TRY(cudaFree(old));
  TRY(cudaMemcpyFromSymbol(&value, survivor, 4)), SHOW(value);
  size_t stack;
  TRY(cudaDeviceGetLimit(&stack, cudaLimitStackSize)), SHOW(stack);
}

// What a kernel printed arrives in the end even if the program does not ask for it.
void unflushed() {
  says_hello<<<1, 1>>>();
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  std::puts("the end");
}
