#include "gpu/handles.hpp"

#include "base/error.hpp"
#include "gpu/cuda_call.hpp"

namespace warpscope::gpu {
namespace {

std::byte* allocate(cudaError_t (*call)(void**, std::size_t), std::size_t bytes, const char* memory) {
  void* pointer = nullptr;
  const cudaError_t code = call(&pointer, bytes);
  if (code == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw InputError("{} has no room for another {} MiB", memory, (bytes >> 20) + 1);
  }
  check(code);
  return static_cast<std::byte*>(pointer);
}

}  // namespace

Stream make_stream(unsigned flags, int priority) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, flags, priority));
  return Stream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags));
  return Event(event);
}

Library load_library(const void* cubin) {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, cubin, nullptr, nullptr, 0, nullptr, nullptr, 0));
  return Library(library);
}

DeviceMemory allocate_device(std::size_t bytes) { return DeviceMemory(allocate(cudaMalloc, bytes, "GPU memory")); }

PinnedMemory allocate_pinned(std::size_t bytes) {
  return PinnedMemory(allocate(cudaMallocHost, bytes, "pinned host memory"));
}

}  // namespace warpscope::gpu
