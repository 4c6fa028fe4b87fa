#pragma once

/// The calls that are watched: every call of the CPU runtime that can fail, and those that name kernels and variables.
// clang-format off
#define WARPSCOPE_WATCHED_CALLS(X) \
  X(cudaChooseDevice) X(cudaCtxResetPersistingL2Cache) X(cudaDeviceCanAccessPeer) X(cudaDeviceDisablePeerAccess) \
  X(cudaDeviceEnablePeerAccess) X(cudaDeviceGetAttribute) X(cudaDeviceGetByPCIBusId) X(cudaDeviceGetCacheConfig) \
  X(cudaDeviceGetDefaultMemPool) X(cudaDeviceGetLimit) X(cudaDeviceGetMemPool) X(cudaDeviceGetP2PAttribute) \
  X(cudaDeviceGetPCIBusId) X(cudaDeviceGetSharedMemConfig) X(cudaDeviceGetStreamPriorityRange) X(cudaDeviceReset) \
  X(cudaDeviceSetCacheConfig) X(cudaDeviceSetLimit) X(cudaDeviceSetSharedMemConfig) X(cudaDeviceSynchronize) \
  X(cudaDriverGetVersion) X(cudaGetDevice) X(cudaGetDeviceCount) X(cudaGetDeviceFlags) X(cudaGetDeviceProperties) \
  X(cudaGetLastError) X(cudaInitDevice) X(cudaPeekAtLastError) X(cudaProfilerStart) X(cudaProfilerStop) \
  X(cudaRuntimeGetVersion) X(cudaSetDevice) X(cudaSetDeviceFlags) \
  X(cudaFree) X(cudaFreeAsync) X(cudaFreeHost) X(cudaHostAlloc) X(cudaHostGetDevicePointer) X(cudaHostGetFlags) \
  X(cudaHostRegister) X(cudaHostUnregister) X(cudaMalloc) X(cudaMalloc3D) X(cudaMallocAsync) \
  X(cudaMallocFromPoolAsync) X(cudaMallocHost) X(cudaMallocManaged) X(cudaMallocPitch) X(cudaMemAdvise) \
  X(cudaMemGetInfo) X(cudaMemPoolGetAttribute) X(cudaMemPoolSetAttribute) X(cudaMemPoolTrimTo) \
  X(cudaMemPoolGetAccess) X(cudaMemPoolSetAccess) X(cudaMemPrefetchAsync) X(cudaPointerGetAttributes) \
  X(cudaStreamAttachMemAsync) \
  X(cudaGetSymbolAddress) X(cudaGetSymbolSize) X(cudaMemcpy) X(cudaMemcpy2D) X(cudaMemcpy2DAsync) X(cudaMemcpy3D) \
  X(cudaMemcpy3DAsync) X(cudaMemcpy3DPeer) X(cudaMemcpy3DPeerAsync) X(cudaMemcpyAsync) X(cudaMemcpyFromSymbol) \
  X(cudaMemcpyFromSymbolAsync) X(cudaMemcpyPeer) X(cudaMemcpyPeerAsync) X(cudaMemcpyToSymbol) \
  X(cudaMemcpyToSymbolAsync) X(cudaMemset) X(cudaMemset2D) X(cudaMemset2DAsync) X(cudaMemset3D) X(cudaMemset3DAsync) \
  X(cudaMemsetAsync) \
  X(cudaArrayGetInfo) X(cudaCreateSurfaceObject) X(cudaCreateTextureObject) X(cudaDestroySurfaceObject) \
  X(cudaDestroyTextureObject) X(cudaFreeArray) X(cudaGetChannelDesc) X(cudaGetSurfaceObjectResourceDesc) \
  X(cudaGetTextureObjectResourceDesc) X(cudaGetTextureObjectTextureDesc) X(cudaMalloc3DArray) X(cudaMallocArray) \
  X(cudaMemcpy2DArrayToArray) X(cudaMemcpy2DFromArray) X(cudaMemcpy2DFromArrayAsync) X(cudaMemcpy2DToArray) \
  X(cudaMemcpy2DToArrayAsync) X(cudaMemcpyArrayToArray) X(cudaMemcpyFromArray) X(cudaMemcpyFromArrayAsync) \
  X(cudaMemcpyToArray) X(cudaMemcpyToArrayAsync) \
  X(cudaFuncGetAttributes) X(cudaFuncGetName) X(cudaFuncGetParamInfo) X(cudaFuncSetAttribute) \
  X(cudaFuncSetCacheConfig) X(cudaFuncSetSharedMemConfig) X(cudaLaunchCooperativeKernel) X(cudaLaunchKernel) \
  X(cudaLaunchKernelExC) X(cudaOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags) \
  X(cudaEventCreate) X(cudaEventCreateWithFlags) X(cudaEventDestroy) X(cudaEventElapsedTime) X(cudaEventQuery) \
  X(cudaEventRecord) X(cudaEventRecordWithFlags) X(cudaEventSynchronize) X(cudaLaunchHostFunc) \
  X(cudaStreamAddCallback) X(cudaStreamCreate) X(cudaStreamCreateWithFlags) X(cudaStreamCreateWithPriority) \
  X(cudaStreamDestroy) X(cudaStreamGetAttribute) X(cudaStreamGetDevice) X(cudaStreamGetFlags) X(cudaStreamGetId) \
  X(cudaStreamGetPriority) X(cudaStreamQuery) X(cudaStreamSetAttribute) X(cudaStreamSynchronize) \
  X(cudaStreamWaitEvent) \
  X(cudaGraphAddChildGraphNode) X(cudaGraphAddDependencies) X(cudaGraphAddEmptyNode) X(cudaGraphAddHostNode) \
  X(cudaGraphAddKernelNode) X(cudaGraphAddMemcpyNode) X(cudaGraphAddMemcpyNode1D) X(cudaGraphAddMemsetNode) \
  X(cudaGraphClone) X(cudaGraphCreate) X(cudaGraphDestroy) X(cudaGraphExecDestroy) \
  X(cudaGraphExecKernelNodeSetParams) X(cudaGraphExecUpdate) X(cudaGraphGetEdges) X(cudaGraphGetNodes) \
  X(cudaGraphGetRootNodes) X(cudaGraphInstantiate) X(cudaGraphInstantiateWithFlags) X(cudaGraphKernelNodeGetParams) \
  X(cudaGraphKernelNodeSetParams) X(cudaGraphLaunch) X(cudaGraphNodeGetType) X(cudaGraphUpload) \
  X(cudaStreamBeginCapture) X(cudaStreamEndCapture) X(cudaStreamGetCaptureInfo) X(cudaStreamIsCapturing) \
  X(cudaThreadExchangeStreamCaptureMode) \
  X(__cudaGetKernel) X(__cudaLaunchKernel) X(__cudaRegisterFunction) X(__cudaRegisterVar) \
  X(__cudaRegisterManagedVar)
// clang-format on
