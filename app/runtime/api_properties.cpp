#include <cstdio>

#include "runtime/call.hpp"

using namespace warpscope;
using namespace warpscope::runtime;

namespace {

/// What is not listed is zero: the device does not have it.
struct Description {
  cudaDeviceProp properties{};
  std::map<cudaDeviceAttr, int> attributes;
};

Description describe(const Runtime& runtime, int device) {
  const DeviceLimits& limits = runtime.profile.limits;
  const Hardware& hardware = runtime.profile.hardware;
  Description made;
  cudaDeviceProp& p = made.properties;
  std::snprintf(p.name, sizeof p.name, "%s (simulated)", limits.name.c_str());
  p.uuid.bytes[0] = static_cast<char>(device + 1);
  p.totalGlobalMem = runtime.memory.total_bytes();
  const auto both = [&](auto& field, cudaDeviceAttr attribute, auto value) {
    field = made.attributes[attribute] = static_cast<int>(value);
  };
  both(p.major, cudaDevAttrComputeCapabilityMajor, limits.architecture / 10);
  both(p.minor, cudaDevAttrComputeCapabilityMinor, limits.architecture % 10);
  both(p.multiProcessorCount, cudaDevAttrMultiProcessorCount, limits.sm_count);
  both(p.warpSize, cudaDevAttrWarpSize, warp_size);
  both(p.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock, default_shared_limit_bytes);
  both(p.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin, limits.max_shared_bytes_per_block);
  both(p.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor, limits.shared_bytes_per_sm);
  both(p.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock, limits.reserved_shared_bytes_per_block);
  both(p.regsPerBlock, cudaDevAttrMaxRegistersPerBlock, limits.max_registers_per_block);
  both(p.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor, limits.registers_per_sm);
  both(p.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock, limits.max_threads_per_block);
  both(p.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor, limits.max_threads_per_sm);
  both(p.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor, limits.max_blocks_per_sm);
  both(p.maxThreadsDim[0], cudaDevAttrMaxBlockDimX, limits.max_block.x);
  both(p.maxThreadsDim[1], cudaDevAttrMaxBlockDimY, limits.max_block.y);
  both(p.maxThreadsDim[2], cudaDevAttrMaxBlockDimZ, limits.max_block.z);
  both(p.maxGridSize[0], cudaDevAttrMaxGridDimX, limits.max_grid.x);
  both(p.maxGridSize[1], cudaDevAttrMaxGridDimY, limits.max_grid.y);
  both(p.maxGridSize[2], cudaDevAttrMaxGridDimZ, limits.max_grid.z);
  both(p.l2CacheSize, cudaDevAttrL2CacheSize, hardware.l2_bytes);
  both(p.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth, hardware.bus_bits);
  both(p.asyncEngineCount, cudaDevAttrAsyncEngineCount, 2);
  both(p.pciBusID, cudaDevAttrPciBusId, device + 1);
  both(p.totalConstMem, cudaDevAttrTotalConstantMemory, 64 << 10);
  both(p.memPitch, cudaDevAttrMaxPitch, 0x7fffffff);
  both(p.textureAlignment, cudaDevAttrTextureAlignment, 512);
  both(p.texturePitchAlignment, cudaDevAttrTexturePitchAlignment, 32);
  both(p.surfaceAlignment, cudaDevAttrSurfaceAlignment, 512);
  both(p.maxTexture1D, cudaDevAttrMaxTexture1DWidth, 131072);
  both(p.maxTexture2D[0], cudaDevAttrMaxTexture2DWidth, 131072);
  both(p.maxTexture2D[1], cudaDevAttrMaxTexture2DHeight, 65536);
  both(p.maxTexture2DLinear[0], cudaDevAttrMaxTexture2DLinearWidth, 131072);
  both(p.maxTexture2DLinear[1], cudaDevAttrMaxTexture2DLinearHeight, 65000);
  both(p.maxTexture2DLinear[2], cudaDevAttrMaxTexture2DLinearPitch, 2097120);
  both(p.maxTexture3D[0], cudaDevAttrMaxTexture3DWidth, 16384);
  both(p.maxTexture3D[1], cudaDevAttrMaxTexture3DHeight, 16384);
  both(p.maxTexture3D[2], cudaDevAttrMaxTexture3DDepth, 16384);
  both(p.maxTexture1DLayered[0], cudaDevAttrMaxTexture1DLayeredWidth, 32768);
  both(p.maxTexture1DLayered[1], cudaDevAttrMaxTexture1DLayeredLayers, 2048);
  both(p.maxTexture2DLayered[0], cudaDevAttrMaxTexture2DLayeredWidth, 32768);
  both(p.maxTexture2DLayered[1], cudaDevAttrMaxTexture2DLayeredHeight, 32768);
  both(p.maxTexture2DLayered[2], cudaDevAttrMaxTexture2DLayeredLayers, 2048);
  both(p.maxTextureCubemap, cudaDevAttrMaxTextureCubemapWidth, 32768);
  both(p.canMapHostMemory, cudaDevAttrCanMapHostMemory, 1);
  both(p.concurrentKernels, cudaDevAttrConcurrentKernels, 1);
  both(p.unifiedAddressing, cudaDevAttrUnifiedAddressing, 1);
  both(p.managedMemory, cudaDevAttrManagedMemory, 1);
  both(p.concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess, 1);
  both(p.cooperativeLaunch, cudaDevAttrCooperativeLaunch, 1);
  both(p.streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported, 1);
  both(p.globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported, 1);
  both(p.localL1CacheSupported, cudaDevAttrLocalL1CacheSupported, 1);
  both(p.computePreemptionSupported, cudaDevAttrComputePreemptionSupported, 1);
  both(p.hostRegisterSupported, cudaDevAttrHostRegisterSupported, 1);
  both(p.canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem, 1);
  both(p.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported, 1);
  both(p.persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize,
       limits.architecture >= 80 ? hardware.l2_bytes / 8 * 5 : 0);
  both(p.accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize, limits.architecture >= 80 ? 134217728 : 0);
  made.attributes[cudaDevAttrClockRate] = static_cast<int>(hardware.sm_khz);
  made.attributes[cudaDevAttrMemoryClockRate] = static_cast<int>(hardware.memory_khz);
  made.attributes[cudaDevAttrSingleToDoublePrecisionPerfRatio] = static_cast<int>(hardware.single_to_double_ratio);
  made.attributes[cudaDevAttrGpuOverlap] = 1;
  return made;
}

}  // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return host_api([&](Call& call) { at(properties) = describe(call.runtime, call.ordinal(device)).properties; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return host_api([&](Call& call) {
    require(attribute > 0 && attribute < cudaDevAttrMax);
    at(value) = describe(call.runtime, call.ordinal(device)).attributes[attribute];
  });
}
