#pragma once

#include <stop_token>

#include "analyzer/analyzer.hpp"
#include "gpu/native_kernel.hpp"

namespace warpscope {

/// The analysed launch, to be run without probes. Every such run comes through here, since a fault or a long kernel
/// can stop the display of a GPU that also draws the screen. Throws InputError unless the probed run was whole and
/// clean and each unprobed one will do the same.
gpu::NativeJob native_job(const Analysis& analysis, const gpu::Gpu& gpu, const std::stop_token& stop = {});

/// The time of the analysed launch without probes, measured on the GPU in a child process. Throws InputError where
/// that would be unsafe or would mean nothing.
gpu::KernelTime time_launch(const Analysis& analysis, int gpu_ordinal, const std::stop_token& stop);

}  // namespace warpscope
