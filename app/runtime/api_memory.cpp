#include "ptx/symbols.hpp"
#include "runtime/call.hpp"

using namespace warpscope::runtime;

namespace {

constexpr std::size_t pitch_alignment = 512;

/// Null for no bytes.
AllocationPtr allocate(Call& call, void** pointer, MemoryKind kind, int device, std::size_t bytes, unsigned flags = 0) {
  at(pointer) = nullptr;  // Also where it fails.
  if (bytes == 0) return nullptr;
  AllocationPtr made = call.runtime.memory.allocate(kind, device, bytes, flags);
  *pointer = pointer_to(made->address);
  return made;
}

void allocate_now(Call& call, void** pointer, MemoryKind kind, std::size_t bytes, unsigned flags = 0) {
  call.refuse_during_capture();
  allocate(call, pointer, kind, call.thread.device, bytes, flags);
}

void allocate_in_pool(Call& call, void** pointer, int device, std::size_t bytes) {
  if (const AllocationPtr made = allocate(call, pointer, MemoryKind::device, device, bytes)) made->is_pooled = true;
}

cudaPitchedPtr allocate_rows(Call& call, cudaExtent extent) {
  constexpr std::size_t largest = std::size_t{1} << 40;
  cudaPitchedPtr rows{nullptr, warpscope::ptx::align_up(extent.width, pitch_alignment), extent.width, extent.height};
  require(static_cast<double>(extent.width) * static_cast<double>(extent.height) * static_cast<double>(extent.depth) <
              largest,
          cudaErrorMemoryAllocation);
  allocate_now(call, &rows.ptr, MemoryKind::device, rows.pitch * extent.height * extent.depth);
  return rows;
}

/// The allocation of one of these kinds that holds the pointer.
AllocationPtr holder(Call& call, const void* pointer, std::initializer_list<MemoryKind> kinds,
                     cudaError_t otherwise = cudaErrorInvalidValue) {
  AllocationPtr found = call.runtime.memory.find(pointer, call.thread.device);
  require(found && std::ranges::count(kinds, found->kind) == 1, otherwise);
  return found;
}

AllocationPtr starting_at(Call& call, const void* pointer, std::initializer_list<MemoryKind> kinds,
                          cudaError_t otherwise = cudaErrorInvalidValue) {
  AllocationPtr found = holder(call, pointer, kinds, otherwise);
  require(found->address == address_of(pointer) && !found->is_variable);
  return found;
}

void free_now(Call& call, const AllocationPtr& allocation) {
  call.refuse_during_capture();
  if (call.runtime.captures.empty()) call.synchronize_device(allocation->device);
  // Queued kernels of other devices may still use it.
  if (call.runtime.devices.size() > 1) call.runtime.executor.wait_for_kernels(call.lock);
  call.runtime.memory.release(allocation);
}

void check_managed_range(Call& call, const void* pointer, std::size_t bytes) {
  const AllocationPtr managed = holder(call, pointer, {MemoryKind::managed});
  require(bytes <= managed->bytes.size() - (address_of(pointer) - managed->address));
}

bool is_on_device(const Call& call, cudaMemLocation location) {
  require(location.type != cudaMemLocationTypeInvalid);
  return location.type == cudaMemLocationTypeDevice && call.ordinal(location.id) >= 0;
}

// Each device has one pool, which is the device's memory.
cudaMemPool_t pool_of(int device) { return static_cast<cudaMemPool_t>(pointer_to(device + 1)); }
int owner_of(const Call& call, cudaMemPool_t pool) {
  require(address_of(pool) - 1 < call.runtime.devices.size());
  return static_cast<int>(address_of(pool) - 1);
}
auto& attributes_of(Call& call, cudaMemPool_t pool) {
  return call.runtime.devices[owner_of(call, pool)].pool_attributes;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return api([&](Call& call) { allocate_now(call, pointer, MemoryKind::device, bytes); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return api([&](Call& call) {
    require(pointer != nullptr && pitch != nullptr);
    const cudaPitchedPtr rows = allocate_rows(call, {width, height, 1});
    *pointer = rows.ptr;
    *pitch = rows.pitch;
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  return api([&](Call& call) { at(box), *box = allocate_rows(call, extent); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return api([&](Call& call) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate_now(call, pointer, MemoryKind::managed, bytes);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return api([&](Call& call) {
    require((flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)) == 0);
    allocate_now(call, pointer, MemoryKind::pinned, bytes, flags);
  });
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return cudaHostAlloc(pointer, bytes, 0); }

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return api([&](Call& call) {
    require(pointer != nullptr && bytes != 0 && flags < 2 * cudaHostRegisterReadOnly);
    call.runtime.memory.register_host(pointer, bytes, call.thread.device, flags);
  });
}

cudaError_t cudaFree(void* pointer) {
  return api([&](Call& call) {
    if (pointer != nullptr) free_now(call, starting_at(call, pointer, {MemoryKind::device, MemoryKind::managed}));
  });
}
cudaError_t cudaFreeHost(void* pointer) {
  return api([&](Call& call) {
    if (pointer != nullptr) free_now(call, starting_at(call, pointer, {MemoryKind::pinned}));
  });
}
cudaError_t cudaHostUnregister(void* pointer) {
  return api([&](Call& call) {
    free_now(call, starting_at(call, pointer, {MemoryKind::registered}, cudaErrorHostMemoryNotRegistered));
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return api([&](Call& call) {
    require(flags == 0);
    holder(call, on_host, {MemoryKind::pinned, MemoryKind::registered});
    at(on_device) = on_host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return api([&](Call& call) {
    at(flags) = holder(call, pointer, {MemoryKind::pinned, MemoryKind::registered})->flags | cudaHostAllocMapped;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* facts, const void* pointer) {
  return host_api([&](Call& call) {
    const AllocationPtr found = call.runtime.memory.find(pointer, call.thread.device);
    void* const same = const_cast<void*>(pointer);
    const cudaMemoryType type = !found                               ? cudaMemoryTypeUnregistered
                                : found->is_on_host()                ? cudaMemoryTypeHost
                                : found->kind == MemoryKind::managed ? cudaMemoryTypeManaged
                                                                     : cudaMemoryTypeDevice;
    at(facts) = {type, found ? found->device : cudaInvalidDeviceId, found ? same : nullptr,
                 type != cudaMemoryTypeDevice ? same : nullptr};
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api([&](Call& call) {
    if (free != nullptr) *free = call.runtime.memory.free_bytes(call.thread.device);
    if (total != nullptr) *total = call.runtime.memory.total_bytes();
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  return api([&](Call& call) {
    check_managed_range(call, pointer, bytes);
    if (advice >= cudaMemAdviseSetPreferredLocation && advice != cudaMemAdviseUnsetPreferredLocation)
      is_on_device(call, location);
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location, unsigned flags,
                                 cudaStream_t stream) {
  return api([&](Call& call) {
    require(flags == 0 && bytes != 0);
    check_managed_range(call, pointer, bytes);
    call.issue(call.stream(stream), Prefetch{is_on_device(call, location), bytes});
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned flags) {
  return api([&](Call& call) {
    require(flags != cudaMemAttachSingle ||
            call.stream(stream).kind != warpscope::timeline::StreamKind::legacy_default);
    check_managed_range(call, pointer, bytes);
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return api([&](Call& call) { allocate_in_pool(call, pointer, call.stream(stream).device, bytes); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return api([&](Call& call) { call.stream(stream), allocate_in_pool(call, pointer, owner_of(call, pool), bytes); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&](Call& call) {
    if (pointer != nullptr) call.issue(call.stream(stream), Release{starting_at(call, pointer, {MemoryKind::device})});
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api([&](Call& call) { at(pool) = pool_of(call.ordinal(device)); });
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) { return cudaDeviceGetDefaultMemPool(pool, device); }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
  return api([&](Call& call) { owner_of(call, pool); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api([&](Call& call) {
    attributes_of(call, pool)[attribute] = attribute < cudaMemPoolAttrReleaseThreshold
                                               ? at(static_cast<int*>(value))
                                               : at(static_cast<std::uint64_t*>(value));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api([&](Call& call) {
    require(attribute <= cudaMemPoolAttrReleaseThreshold, cudaErrorNotSupported);
    const bool is_switch = attribute < cudaMemPoolAttrReleaseThreshold;
    const std::uint64_t setting = attributes_of(call, pool).try_emplace(attribute, is_switch).first->second;
    if (is_switch)
      at(static_cast<int*>(value)) = static_cast<int>(setting);
    else
      at(static_cast<std::uint64_t*>(value)) = setting;
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* grants, size_t count) {
  return api([&](Call& call) {
    const int owner = owner_of(call, pool);
    require(grants != nullptr || count == 0);
    for (const auto& [location, access] : std::span(grants, count)) {
      require(location.type == cudaMemLocationTypeDevice && access != cudaMemAccessFlagsProtRead,
              cudaErrorNotSupported);
      const int user = call.ordinal(location.id);
      require(user != owner || access == cudaMemAccessFlagsProtReadWrite, cudaErrorInvalidDevice);
      // Queued kernels may still use what is taken away.
      if (access == cudaMemAccessFlagsProtNone) call.runtime.executor.wait_for_kernels(call.lock);
      call.runtime.memory.set_pool_access(user, owner, access != cudaMemAccessFlagsProtNone);
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* access, cudaMemPool_t pool, cudaMemLocation* location) {
  return api([&](Call& call) {
    require(at(location).type == cudaMemLocationTypeDevice &&
            static_cast<std::size_t>(location->id) < call.runtime.devices.size());
    at(access) = call.runtime.memory.has_pool_access(location->id, owner_of(call, pool))
                     ? cudaMemAccessFlagsProtReadWrite
                     : cudaMemAccessFlagsProtNone;
  });
}
