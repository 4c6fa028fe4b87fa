#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <type_traits>

namespace warpscope::gpu {

/// Clean-up ignores errors: the runtime may already be shutting down.
template <auto Destroy>
struct Release {
  void operator()(auto* handle) const { Destroy(handle); }
};

/// The move-only owner of a CUDA handle.
template <typename Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Destroy>>;

using Stream = Owner<cudaStream_t, cudaStreamDestroy>;
using Event = Owner<cudaEvent_t, cudaEventDestroy>;
using Library = Owner<cudaLibrary_t, cudaLibraryUnload>;
using DeviceMemory = Owner<std::byte*, cudaFree>;
using PinnedMemory = Owner<std::byte*, cudaFreeHost>;

Stream make_stream(unsigned flags = cudaStreamNonBlocking, int priority = 0);
Event make_event(unsigned flags = cudaEventDefault);
Library load_library(const void* cubin);

/// These throw InputError, stating the size, when memory is full.
DeviceMemory allocate_device(std::size_t bytes);
PinnedMemory allocate_pinned(std::size_t bytes);

}  // namespace warpscope::gpu
