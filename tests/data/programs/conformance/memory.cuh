#pragma once

#include <cstdlib>

#include "show.cuh"

void describe(const char* name, const void* pointer) {
  cudaPointerAttributes facts;
  report(name, cudaPointerGetAttributes(&facts, pointer));
  std::printf("  type %d, device %d, same on the device %d, on the host %d\n", facts.type, facts.device,
              facts.devicePointer == pointer, facts.hostPointer == pointer);
}

struct Link {
  Link* next;
  int value;
};
__global__ void sum_list(const Link* link, int* sum) {
  for (; link != nullptr; link = link->next) *sum += link->value;
}

void managed_memory() {
  int* managed = nullptr;
  TRY(cudaMallocManaged(&managed, 0)), SHOW(managed == nullptr);
  TRY(cudaMallocManaged(&managed, 64, 0));
  TRY(cudaMallocManaged(&managed, 1 << 16));
  describe("managed", managed + 1);
  const cudaMemLocation device{cudaMemLocationTypeDevice, 0}, host{cudaMemLocationTypeHost, 0};
  const cudaMemLocation nowhere{cudaMemLocationTypeDevice, 9};
  int* plain = zeros<int>(4);
  TRY(cudaMemAdvise(managed, 1 << 16, cudaMemAdviseSetPreferredLocation, device));
  TRY(cudaMemAdvise(plain, 16, cudaMemAdviseSetPreferredLocation, device));
  TRY(cudaMemPrefetchAsync(managed, 1 << 16, device, 0));
  TRY(cudaMemPrefetchAsync(managed, 1 << 16, nowhere, 0));
  TRY(cudaMemPrefetchAsync(plain, 16, device, 0));
  iota<<<1, 4>>>(managed, 7);
  TRY(cudaMemPrefetchAsync(managed, 1 << 16, host, 0));
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  TRY(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachSingle));
  TRY(cudaStreamAttachMemAsync(stream, plain, 0, cudaMemAttachSingle));
  cudaDeviceSynchronize();
  SHOW(managed[3]);
  TRY(cudaFreeHost(managed));
  TRY(cudaFree(managed));

  // Many small allocations that point at each other.
  Link* list = nullptr;
  for (int i = 1; i <= 2000; ++i) {
    Link* link;
    cudaMallocManaged(&link, sizeof *link);
    *link = {list, i};
    list = link;
  }
  sum_list<<<1, 1>>>(list, plain);
  show_device("sum of 1 to 2000", plain, 1);
}

void host_memory() {
  int* pinned = nullptr;
  int* seen = nullptr;
  unsigned flags = 0;
  TRY(cudaMallocHost(&pinned, 0)), SHOW(pinned == nullptr);
  TRY(cudaHostAlloc(&pinned, 64, 0x100));
  TRY(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped | cudaHostAllocPortable));
  TRY(cudaHostGetFlags(&flags, pinned)), SHOW(flags);
  TRY(cudaHostGetDevicePointer(&seen, pinned + 2, 0)), SHOW(seen - pinned);
  TRY(cudaHostGetDevicePointer(&seen, pinned, 1));
  describe("pinned", pinned);
  iota<<<1, 4>>>(pinned, 20);
  cudaDeviceSynchronize();
  SHOW(pinned[3]);
  TRY(cudaFree(pinned));
  TRY(cudaFreeHost(pinned + 1));
  TRY(cudaFreeHost(pinned));
  TRY(cudaFreeHost(pinned));
  TRY(cudaFreeHost(nullptr));
  TRY(cudaMallocHost((void**)&pinned, 64));
  TRY(cudaHostGetFlags(&flags, pinned)), SHOW(flags);

  int* own = static_cast<int*>(std::aligned_alloc(4096, 8192));
  describe("pageable", own);
  TRY(cudaHostGetDevicePointer(&seen, own, 0));
  TRY(cudaHostGetFlags(&flags, own));
  TRY(cudaFreeHost(own));
  TRY(cudaFree(own));
  TRY(cudaHostUnregister(own));
  TRY(cudaHostRegister(own, 0, 0));
  TRY(cudaHostRegister(own, 8192, cudaHostRegisterMapped));
  TRY(cudaHostRegister(own + 8, 64, 0));
  TRY(cudaHostGetDevicePointer(&seen, own, 0));
  describe("registered", own);
  iota<<<1, 4>>>(seen, 30);
  cudaDeviceSynchronize();
  SHOW(own[3]);
  TRY(cudaHostUnregister(own));
}

void pools() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMemPool_t pool;
  unsigned long long threshold = 1 << 20;
  TRY(cudaDeviceGetDefaultMemPool(&pool, 0));
  TRY(cudaDeviceGetDefaultMemPool(&pool, 5));
  TRY(cudaDeviceGetMemPool(&pool, 0));
  TRY(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  threshold = 0;
  TRY(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold)), SHOW(threshold);
  int *first, *second, out[2];
  TRY(cudaMallocAsync(&first, 64, stream));
  TRY(cudaMallocFromPoolAsync(&second, 64, pool, stream));
  iota<<<1, 2, 0, stream>>>(first, 40);
  cudaMemcpyAsync(second, first, sizeof out, cudaMemcpyDeviceToDevice, stream);
  TRY(cudaFreeAsync(first, stream));
  cudaMemcpyAsync(out, second, sizeof out, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  SHOW(out[1]);
  TRY(cudaFree(second));
  TRY(cudaFreeAsync(nullptr, stream));
  TRY(cudaMemPoolTrimTo(pool, 0));

  cudaMemLocation here{cudaMemLocationTypeDevice, 0}, absent{cudaMemLocationTypeDevice, 5};
  cudaMemLocation host{cudaMemLocationTypeHost}, nowhere{cudaMemLocationTypeInvalid};
  cudaMemAccessFlags access = cudaMemAccessFlagsProtRead;
  TRY(cudaMemPoolGetAccess(&access, pool, &here)), SHOW(access);
  TRY(cudaMemPoolGetAccess(&access, pool, &absent));
  TRY(cudaMemPoolGetAccess(&access, pool, &nowhere));
  const cudaMemAccessDesc grant{here, cudaMemAccessFlagsProtReadWrite}, revoke{here, cudaMemAccessFlagsProtNone},
      only_read{here, cudaMemAccessFlagsProtRead}, to_absent{absent, grant.flags}, to_host{host, grant.flags},
      to_nowhere{nowhere, grant.flags};
  TRY(cudaMemPoolSetAccess(pool, &grant, 1));
  TRY(cudaMemPoolSetAccess(pool, &grant, 0));
  TRY(cudaMemPoolSetAccess(pool, &revoke, 1));
  TRY(cudaMemPoolSetAccess(pool, &only_read, 1));
  TRY(cudaMemPoolSetAccess(pool, &to_absent, 1));
  TRY(cudaMemPoolSetAccess(pool, &to_host, 1));
  TRY(cudaMemPoolSetAccess(pool, &to_nowhere, 1));
  TRY(cudaMemPoolGetAccess(&access, pool, &here)), SHOW(access);

  // A host function may not call the runtime.
  cudaLaunchHostFunc(stream, [](void*) { TRY(cudaStreamQuery(nullptr)); }, nullptr);
  cudaStreamSynchronize(stream);
  TRY(cudaMalloc(&first, size_t(1) << 46)), SHOW(first == nullptr);
}

void memory() {
  char* bytes = nullptr;
  size_t before, after, total;
  TRY(cudaMalloc(&bytes, 0)), SHOW(bytes == nullptr);
  TRY(cudaMalloc(&bytes, size_t(1) << 46));
  TRY(cudaMalloc((void**)nullptr, 16));
  TRY(cudaMemGetInfo(&before, &total));
  TRY(cudaMalloc(&bytes, 64 << 20)), SHOW(size_t(bytes) % 256);
  TRY(cudaMemGetInfo(&after, &total)), SHOW((before - after) >> 20), SHOW(before <= total);
  describe("device", bytes + 5);
  TRY(cudaFree(bytes + 256));
  TRY(cudaFreeHost(bytes));
  TRY(cudaFree(bytes));
  TRY(cudaFree(bytes));
  TRY(cudaFree(nullptr));

  size_t pitch;
  for (const size_t width : {1, 512, 513, 4000}) TRY(cudaMallocPitch(&bytes, &pitch, width, 3)), SHOW(pitch);
  cudaPitchedPtr box;
  TRY(cudaMalloc3D(&box, make_cudaExtent(600, 3, 2))), SHOW(box.pitch), SHOW(box.xsize), SHOW(box.ysize);
  host_memory();
  managed_memory();
  pools();
}
