#include <dlfcn.h>

#include <cstdio>

#include "channel/compiler_calls.hpp"
#include "runtime/call.hpp"

using namespace warpscope::runtime;

namespace {

constexpr int first_bus = 1;

/// NVIDIA's runtime answers these without a driver.
const char* ask_cudart(const char* function, cudaError_t error) {
  const HostClock::Pause pause;
  static void* const cudart = dlopen(warpscope::channel::job().cudart_file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (cudart == nullptr) give_up(dlerror());
  return reinterpret_cast<const char* (*)(cudaError_t)>(dlsym(cudart, function))(error);
}

std::size_t& limit_of(Call& call, cudaLimit limit) {
  // By cudaLimit, as an H100 starts.
  static constexpr std::array<std::size_t, 7> initial{1024, 8'650'752, 8 << 20, 2, 2048, 64, 0};
  require(static_cast<unsigned>(limit) < initial.size());
  return call.device().limits.try_emplace(limit, initial[limit]).first->second;
}

void set_flags(Device& device, unsigned flags) {
  require((flags & ~cudaDeviceMask) == 0);
  device.flags = flags;
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return ask_cudart("cudaGetErrorName", error); }
const char* cudaGetErrorString(cudaError_t error) { return ask_cudart("cudaGetErrorString", error); }

cudaError_t cudaGetLastError() {
  return std::exchange(Call(std::source_location::current()).thread.last_error, cudaSuccess);
}
cudaError_t cudaPeekAtLastError() { return Call(std::source_location::current()).thread.last_error; }

cudaError_t cudaRuntimeGetVersion(int* version) {
  return host_api([&](Call&) { at(version) = CUDART_VERSION; });
}
cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  return host_api([&](Call& call) { at(count) = static_cast<int>(call.runtime.devices.size()); });
}
cudaError_t cudaGetDevice(int* device) {
  return host_api([&](Call& call) { at(device) = call.thread.device; });
}
cudaError_t cudaSetDevice(int device) {
  return host_api([&](Call& call) { call.thread.device = call.ordinal(device); });
}
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return host_api([&](Call&) { at(wanted), at(device) = 0; });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return host_api([&](Call& call) {
    Device& chosen = call.runtime.devices[call.ordinal(device)];
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) set_flags(chosen, device_flags);
  });
}
cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return host_api([&](Call& call) { set_flags(call.device(), flags); });
}
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return host_api([&](Call& call) { at(flags) = call.device().flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return host_api(
      [&](Call& call) { std::snprintf(&at(text), length, "0000:%02X:00.0", first_bus + call.ordinal(device)); });
}
cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return host_api([&](Call& call) {
    const std::string_view id = &at(text);
    require(id.find(':') != std::string_view::npos);
    const std::size_t bus = id.find(':') == id.rfind(':') ? 0 : id.find(':') + 1;
    at(device) = call.ordinal(static_cast<int>(std::strtol(text + bus, nullptr, 16)) - first_bus);
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api([&](Call& call) { call.synchronize_device(call.thread.device); });
}

cudaError_t cudaDeviceReset() {
  return host_api([&](Call& call) {
    Runtime& runtime = call.runtime;
    const int device = call.thread.device;
    runtime.captures.clear();
    try {
      call.synchronize_device(call.thread.device);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): a reset is what clears a fault.
    }
    const auto is_own = [&](const auto& object) { return object.device == device; };
    runtime.streams.remove_if(is_own);
    runtime.events.remove_if(is_own);
    runtime.arrays.remove_if(is_own);
    std::erase_if(runtime.textures, [&](const auto& texture) { return is_own(*texture.second.texels); });
    runtime.memory.reset(device);
    runtime.executor.reset(device);
    call.device() = {.legacy_stream = call.device().legacy_stream};
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api([&](Call& call) { at(value) = limit_of(call, limit); });
}
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api([&](Call& call) { limit_of(call, limit) = value; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api([&](Call& call) { at(preference) = call.device().cache_preference; });
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api([&](Call& call) { call.device().cache_preference = preference; });
}

// Banks have been four bytes wide, whatever a program asks for, since Maxwell.
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* width) {
  return api([&](Call&) { at(width) = cudaSharedMemBankSizeFourByte; });
}
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig width) {
  return api([&](Call&) { require(width <= cudaSharedMemBankSizeEightByte); });
}

// Neither changes what a program computes.
cudaError_t cudaProfilerStart() {
  return api([](Call&) {});
}
cudaError_t cudaProfilerStop() {
  return api([](Call&) {});
}
cudaError_t cudaCtxResetPersistingL2Cache() {
  return api([](Call&) {});
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return host_api([&](Call& call) { at(can) = call.ordinal(device) != call.ordinal(peer); });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  return host_api([&](Call& call) {
    require(call.ordinal(device) != call.ordinal(peer), cudaErrorInvalidDevice);
    at(value) = attribute != cudaDevP2PAttrPerformanceRank;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return api([&](Call& call) {
    require(call.ordinal(peer) != call.thread.device, cudaErrorPeerAccessUnsupported);
    require(flags == 0);
    require(call.runtime.memory.set_peer_access(call.thread.device, peer, true), cudaErrorPeerAccessAlreadyEnabled);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return api([&](Call& call) {
    call.ordinal(peer);
    call.synchronize_device(call.thread.device);
    require(call.runtime.memory.set_peer_access(call.thread.device, peer, false), cudaErrorPeerAccessNotEnabled);
  });
}
