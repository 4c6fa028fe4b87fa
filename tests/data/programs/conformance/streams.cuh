#pragma once

#include <atomic>
#include <thread>

#include "show.cuh"

// Holds up a stream until the host opens it.
struct Gate {
  std::atomic<bool> is_open{false};
  explicit Gate(cudaStream_t stream) {
    cudaLaunchHostFunc(stream, [](void* gate) { while (!static_cast<Gate*>(gate)->is_open) std::this_thread::yield(); }, this);
  }
};

void events(cudaStream_t a, cudaStream_t b) {
  int* number = zeros<int>(1);
  cudaEvent_t start, end, untimed;
  float ms = -1;
  TRY(cudaEventCreate(&start));
  TRY(cudaEventCreateWithFlags(&end, 64));
  TRY(cudaEventCreateWithFlags(&end, cudaEventBlockingSync));
  TRY(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  TRY(cudaEventQuery(start));
  TRY(cudaEventSynchronize(start));
  TRY(cudaStreamWaitEvent(a, start));
  TRY(cudaStreamWaitEvent(a, start, 8));
  TRY(cudaEventElapsedTime(&ms, start, end));
  TRY(cudaEventRecord(nullptr));
  TRY(cudaEventQuery(nullptr));

  append_digit<<<1, 1, 0, a>>>(number, 1);
  TRY(cudaEventRecord(start, a));
  Gate gate(a);
  append_digit<<<1, 1, 0, a>>>(number, 2);
  TRY(cudaEventRecordWithFlags(end, a, 0));
  TRY(cudaEventRecord(untimed, a));
  TRY(cudaStreamWaitEvent(b, untimed));
  append_digit<<<1, 1, 0, b>>>(number, 3);
  PEEK(cudaEventQuery(end));
  PEEK(cudaStreamQuery(b));
  PEEK(cudaGetLastError());
  TRY(cudaEventSynchronize(start));
  PEEK(cudaEventElapsedTime(&ms, start, end));
  PEEK(cudaGetLastError());
  gate.is_open = true;
  TRY(cudaStreamSynchronize(b));
  TRY(cudaEventQuery(end));
  TRY(cudaEventElapsedTime(&ms, start, end)), SHOW(ms > 0);
  TRY(cudaEventElapsedTime(&ms, end, start)), SHOW(ms < 0);
  TRY(cudaEventElapsedTime(&ms, end, end)), SHOW(ms == 0);
  TRY(cudaEventElapsedTime(&ms, start, untimed));
  TRY(cudaEventElapsedTime(nullptr, start, end));
  show_device("order", number, 1);
  TRY(cudaEventDestroy(start));
  TRY(cudaEventDestroy(nullptr));
}

void default_stream(cudaStream_t blocking, cudaStream_t non_blocking) {
  int* number = zeros<int>(1);
  Gate gate(blocking);
  append_digit<<<1, 1, 0, blocking>>>(number, 2);
  append_digit<<<1, 1>>>(number, 3);
  append_digit<<<1, 1, 0, cudaStreamPerThread>>>(number, 4);
  append_digit<<<1, 1, 0, non_blocking>>>(number, 1);
  TRY(cudaStreamSynchronize(non_blocking));
  TRY(cudaStreamQuery(cudaStreamLegacy));
  TRY(cudaStreamQuery(cudaStreamPerThread));
  gate.is_open = true;
  show_device("order", number, 1);
}

void streams() {
  cudaStream_t a, b, urgent, other;
  int least, greatest, value;
  unsigned flags;
  TRY(cudaStreamCreate(&a));
  TRY(cudaStreamCreate(nullptr));
  TRY(cudaStreamCreateWithFlags(&b, 2));
  TRY(cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking));
  TRY(cudaDeviceGetStreamPriorityRange(&least, &greatest)), SHOW(least), SHOW(greatest);
  TRY(cudaStreamCreateWithPriority(&urgent, 0, -100));
  TRY(cudaStreamGetPriority(urgent, &value)), SHOW(value);
  TRY(cudaStreamCreateWithPriority(&other, 0, 100));
  TRY(cudaStreamGetPriority(other, &value)), SHOW(value);
  TRY(cudaStreamGetFlags(b, &flags)), SHOW(flags);
  TRY(cudaStreamGetDevice(b, &value)), SHOW(value);
  unsigned long long first, second;
  TRY(cudaStreamGetId(a, &first));
  TRY(cudaStreamGetId(b, &second)), SHOW(first != second);
  cudaStreamAttrValue attribute = {};
  attribute.syncPolicy = cudaSyncPolicyYield;
  TRY(cudaStreamSetAttribute(a, cudaStreamAttributeSynchronizationPolicy, &attribute));
  attribute = {};
  TRY(cudaStreamGetAttribute(a, cudaStreamAttributeSynchronizationPolicy, &attribute)), SHOW(attribute.syncPolicy);
  TRY(cudaStreamQuery(a));
  TRY(cudaStreamDestroy(0));
  TRY(cudaStreamDestroy(cudaStreamPerThread));
  events(a, b);
  default_stream(a, b);

  // Work outlives its stream, and callbacks run in its order.
  int* number;
  cudaMallocHost(&number, 4);
  *number = 0;
  append_digit<<<1, 1, 0, other>>>(number, 1);
  TRY(cudaLaunchHostFunc(other, [](void* at) { *(int*)at = *(int*)at * 10 + 2; }, number));
  TRY(cudaStreamAddCallback(other, [](cudaStream_t, cudaError_t status, void* at) { *(int*)at = *(int*)at * 10 + 3 + status; }, number, 0));
  TRY(cudaStreamAddCallback(other, [](cudaStream_t, cudaError_t, void*) {}, number, 1));
  TRY(cudaLaunchHostFunc(other, nullptr, nullptr));
  append_digit<<<1, 1, 0, other>>>(number, 4);
  TRY(cudaStreamDestroy(other));
  TRY(cudaDeviceSynchronize()), SHOW(*number);
}

void threads() {
  int* numbers = zeros<int>(8);
  cudaError_t errors[8];
  std::vector<std::thread> all;
  for (int i = 0; i < 8; ++i)
    all.emplace_back([=, &errors] {
      int* own = zeros<int>(1);
      for (int digit = 1; digit <= i + 1; ++digit) append_digit<<<1, 1, 0, cudaStreamPerThread>>>(own, digit);
      cudaMemcpyAsync(numbers + i, own, 4, cudaMemcpyDeviceToDevice, cudaStreamPerThread);
      if (i % 2 == 1) cudaSetDevice(50);
      cudaStreamSynchronize(cudaStreamPerThread);
      cudaFree(own);
      errors[i] = cudaGetLastError();
    });
  for (std::thread& thread : all) thread.join();
  for (const cudaError_t error : errors) report("its own last error", error);
  PEEK(cudaGetLastError());
  show_device("numbers", numbers, 8);
}
