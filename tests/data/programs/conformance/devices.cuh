#pragma once

#include <cuda_profiler_api.h>

#include "show.cuh"

void properties() {
  cudaDeviceProp p;
  TRY(cudaGetDeviceProperties(&p, 0));
  TRY(cudaGetDeviceProperties(&p, 99));
  TRY(cudaGetDeviceProperties(nullptr, 0));
  cudaGetDeviceProperties(&p, 0);
#define BOTH(field, attribute)                                      \
  {                                                                 \
    int value = -1;                                                 \
    cudaDeviceGetAttribute(&value, cudaDevAttr##attribute, 0);      \
    std::printf("%s = %lld, %d\n", #field, (long long)p.field, value); \
  }
  BOTH(major, ComputeCapabilityMajor) BOTH(minor, ComputeCapabilityMinor)
  BOTH(multiProcessorCount, MultiProcessorCount) BOTH(warpSize, WarpSize)
  BOTH(sharedMemPerBlock, MaxSharedMemoryPerBlock) BOTH(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin)
  BOTH(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor)
  BOTH(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock)
  BOTH(regsPerBlock, MaxRegistersPerBlock) BOTH(regsPerMultiprocessor, MaxRegistersPerMultiprocessor)
  BOTH(maxThreadsPerBlock, MaxThreadsPerBlock) BOTH(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor)
  BOTH(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor)
  BOTH(maxThreadsDim[0], MaxBlockDimX) BOTH(maxThreadsDim[1], MaxBlockDimY) BOTH(maxThreadsDim[2], MaxBlockDimZ)
  BOTH(maxGridSize[0], MaxGridDimX) BOTH(maxGridSize[1], MaxGridDimY) BOTH(maxGridSize[2], MaxGridDimZ)
  BOTH(totalConstMem, TotalConstantMemory) BOTH(memPitch, MaxPitch)
  BOTH(textureAlignment, TextureAlignment) BOTH(texturePitchAlignment, TexturePitchAlignment)
  BOTH(surfaceAlignment, SurfaceAlignment) BOTH(l2CacheSize, L2CacheSize) BOTH(memoryBusWidth, GlobalMemoryBusWidth)
  BOTH(integrated, Integrated) BOTH(canMapHostMemory, CanMapHostMemory) BOTH(concurrentKernels, ConcurrentKernels)
  BOTH(unifiedAddressing, UnifiedAddressing) BOTH(managedMemory, ManagedMemory)
  BOTH(concurrentManagedAccess, ConcurrentManagedAccess) BOTH(cooperativeLaunch, CooperativeLaunch)
  BOTH(streamPrioritiesSupported, StreamPrioritiesSupported) BOTH(globalL1CacheSupported, GlobalL1CacheSupported)
  BOTH(localL1CacheSupported, LocalL1CacheSupported) BOTH(computePreemptionSupported, ComputePreemptionSupported)
  BOTH(hostRegisterSupported, HostRegisterSupported) BOTH(memoryPoolsSupported, MemoryPoolsSupported)
  BOTH(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem)
  BOTH(maxTexture1D, MaxTexture1DWidth) BOTH(maxTexture2D[0], MaxTexture2DWidth) BOTH(maxTexture2D[1], MaxTexture2DHeight)
  BOTH(maxTexture3D[0], MaxTexture3DWidth) BOTH(maxTexture3D[1], MaxTexture3DHeight) BOTH(maxTexture3D[2], MaxTexture3DDepth)
  BOTH(maxTexture1DLayered[0], MaxTexture1DLayeredWidth) BOTH(maxTexture1DLayered[1], MaxTexture1DLayeredLayers)
  BOTH(maxTexture2DLayered[0], MaxTexture2DLayeredWidth) BOTH(maxTexture2DLayered[1], MaxTexture2DLayeredHeight)
  BOTH(maxTexture2DLayered[2], MaxTexture2DLayeredLayers) BOTH(maxTextureCubemap, MaxTextureCubemapWidth)
  int value = -1;
  for (const cudaDeviceAttr attribute : {cudaDevAttrClockRate, cudaDevAttrMemoryClockRate, cudaDevAttrComputeMode,
                                         cudaDevAttrKernelExecTimeout, cudaDevAttrGpuOverlap,
                                         cudaDevAttrSingleToDoublePrecisionPerfRatio}) {
    cudaDeviceGetAttribute(&value, attribute, 0);
    std::printf("attribute %d = %d\n", attribute, value);
  }
  TRY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  TRY(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  TRY(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  TRY(cudaChooseDevice(&value, &p)), SHOW(value);
}

void devices() {
  int value = -1;
  unsigned flags = 0;
  TRY(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
  TRY(cudaSetDeviceFlags(0x1000));
  TRY(cudaGetDeviceFlags(&flags)), SHOW(flags);
  TRY(cudaGetDeviceCount(&value)), SHOW(value);
  TRY(cudaGetDeviceCount(nullptr));
  TRY(cudaSetDevice(0));
  TRY(cudaSetDevice(1));
  TRY(cudaSetDevice(-1));
  TRY(cudaInitDevice(0, 0, 0));
  TRY(cudaGetDevice(&value)), SHOW(value);
  TRY(cudaRuntimeGetVersion(&value)), SHOW(value / 1000);
  TRY(cudaDriverGetVersion(&value)), SHOW(value >= 13000);
  properties();

  char bus[32];
  TRY(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  TRY(cudaDeviceGetByPCIBusId(&value, bus)), SHOW(value);
  TRY(cudaDeviceCanAccessPeer(&value, 0, 0)), SHOW(value);
  TRY(cudaDeviceCanAccessPeer(&value, 0, 1));
  TRY(cudaDeviceEnablePeerAccess(0, 0));
  TRY(cudaDeviceEnablePeerAccess(1, 0));
  TRY(cudaDeviceDisablePeerAccess(1));
  TRY(cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, 0));

  size_t limit = 0;
  for (const cudaLimit kind : {cudaLimitStackSize, cudaLimitMallocHeapSize, cudaLimitDevRuntimePendingLaunchCount})
    TRY(cudaDeviceGetLimit(&limit, kind)), SHOW(limit);
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  TRY(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize)), SHOW(limit);
  TRY(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
  TRY(cudaDeviceGetLimit(&limit, cudaLimitPrintfFifoSize)), SHOW(limit);
  TRY(cudaDeviceGetLimit(&limit, cudaLimit(99)));
  cudaFuncCache cache;
  TRY(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  TRY(cudaDeviceGetCacheConfig(&cache)), SHOW(cache);
  cudaSharedMemConfig banks;
  TRY(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
  TRY(cudaDeviceGetSharedMemConfig(&banks)), SHOW(banks);
  TRY(cudaProfilerStart());
  TRY(cudaProfilerStop());
  TRY(cudaCtxResetPersistingL2Cache());

  // The last error stays through later successes, until it is taken.
  PEEK(cudaSetDevice(7));
  PEEK(cudaSetDevice(0));
  PEEK(cudaPeekAtLastError());
  PEEK(cudaGetLastError());
  PEEK(cudaGetLastError());
  for (const int code : {0, 1, 2, 9, 101, 700, 710, 12345})
    std::printf("%s: %s\n", cudaGetErrorName(cudaError_t(code)), cudaGetErrorString(cudaError_t(code)));
}
