#pragma once

#include <cuda_runtime_api.h>

namespace warpscope::watch {

/// On a GPU, replaces a host function that is about to be queued with one that also logs its time.
void time_host_function(cudaStream_t stream, cudaHostFn_t& function, void*& data);
void time_host_function(cudaStream_t stream, cudaStreamCallback_t& function, void*& data);

}  // namespace warpscope::watch
