#include <cstdio>

#include "channel/compiler_calls.hpp"
#include "channel/host_time.hpp"
#include "watch/calls.hpp"
#include "watch/capture.hpp"
#include "watch/checks.hpp"
#include "watch/host_functions.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace warpscope::watch {
namespace {

/// One type for each call, on which `before` and `after` are overloaded.
namespace call {
#define WARPSCOPE_TAG(function)                         \
  struct function {                                     \
    static constexpr std::string_view name = #function; \
  };
WARPSCOPE_WATCHED_CALLS(WARPSCOPE_TAG)
}  // namespace call

template <typename Call, typename... Calls>
concept OneOf = (std::same_as<Call, Calls> || ...);

void before(auto, auto...) {}

void before(OneOf<call::cudaMemcpy, call::cudaMemcpyAsync> auto call, void* to, const void* from, size_t bytes,
            cudaMemcpyKind kind, auto...) {
  check_copy(call.name, {to, bytes}, {from, bytes}, kind);
}

void before(OneOf<call::cudaMemcpyPeer, call::cudaMemcpyPeerAsync> auto call, void* to, int, const void* from, int,
            size_t bytes, auto...) {
  check_copy(call.name, {to, bytes}, {from, bytes}, cudaMemcpyDeviceToDevice);
}

Reach rows(const void* first, size_t pitch, size_t width, size_t height) {
  return {first, width == 0 || height == 0 ? 0 : (height - 1) * pitch + width};
}

void before(OneOf<call::cudaMemcpy2D, call::cudaMemcpy2DAsync> auto call, void* to, size_t to_pitch, const void* from,
            size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind, auto...) {
  check_copy(call.name, rows(to, to_pitch, width, height), rows(from, from_pitch, width, height), kind);
}

void before(OneOf<call::cudaMemcpy3D, call::cudaMemcpy3DAsync> auto call, const cudaMemcpy3DParms* copy, auto...) {
  if (copy == nullptr || copy->srcArray != nullptr || copy->dstArray != nullptr || copy->extent.depth == 0) return;
  const auto box = [&](const cudaPitchedPtr& memory, const cudaPos& at) {
    return rows(static_cast<char*>(memory.ptr) + (at.z * memory.ysize + at.y) * memory.pitch + at.x, memory.pitch,
                copy->extent.width, (copy->extent.depth - 1) * memory.ysize + copy->extent.height);
  };
  check_copy(call.name, box(copy->dstPtr, copy->dstPos), box(copy->srcPtr, copy->srcPos), copy->kind);
}

void before(OneOf<call::cudaMemset, call::cudaMemsetAsync> auto call, void* to, int, size_t bytes, auto...) {
  check_memset(call.name, {to, bytes});
}

void before(OneOf<call::cudaMemset2D, call::cudaMemset2DAsync> auto call, void* to, size_t pitch, int, size_t width,
            size_t height, auto...) {
  check_memset(call.name, rows(to, pitch, width, height));
}

void before(OneOf<call::cudaMemcpyToSymbol, call::cudaMemcpyToSymbolAsync> auto call, const void* symbol, const void*,
            size_t bytes, size_t offset, auto...) {
  check_symbol_copy(call.name, symbol, offset + bytes);
}

void before(OneOf<call::cudaMemcpyFromSymbol, call::cudaMemcpyFromSymbolAsync> auto call, void*, const void* symbol,
            size_t bytes, size_t offset, auto...) {
  check_symbol_copy(call.name, symbol, offset + bytes);
}

void before_launch(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                   cudaStream_t stream) {
  const auto kernel = program().kernels.find(function);
  if (kernel == program().kernels.end() || (arguments == nullptr && !kernel->second->parameter_bytes.empty())) return;
  const KernelLaunch launch{*kernel->second, grid, block, arguments, shared_bytes, stream};
  check_arguments(launch);
  capture_launch(launch);
}

void before(call::cudaGraphLaunch, cudaGraphExec_t, cudaStream_t) { capture_graph_launch(); }

void before(OneOf<call::__cudaLaunchKernel, call::cudaLaunchKernel, call::cudaLaunchCooperativeKernel> auto,
            auto... launch) {
  before_launch(launch...);
}

void before(call::cudaLaunchKernelExC, const cudaLaunchConfig_t* shape, const void* function, void** arguments) {
  if (shape != nullptr)
    before_launch(function, shape->gridDim, shape->blockDim, arguments, shape->dynamicSmemBytes, shape->stream);
}

void before(call::__cudaRegisterFunction, void**, const char* function, char*, const char* symbol, auto...) {
  if (const channel::KernelFacts* facts = channel::job().kernel(symbol)) program().kernels[function] = facts;
}

void before(call::__cudaRegisterVar, void**, char* variable, char*, const char* symbol, int, size_t bytes, auto...) {
  program().variables.push_back({symbol, bytes, variable});
}

void before(call::__cudaRegisterManagedVar, void**, void** pointer, char*, const char* symbol, int, size_t bytes,
            auto...) {
  program().variables.push_back({symbol, bytes, static_cast<const void*>(pointer), true});
}

/// Before, since another thread may be given the same address as soon as it is free.
void before(OneOf<call::cudaFree, call::cudaFreeAsync, call::cudaFreeHost, call::cudaHostUnregister> auto call,
            void* pointer, auto...) {
  const auto found = program().allocations.find(address_of(pointer));
  if (found == program().allocations.end()) return;
  const MemoryKind kind = found->second.kind;
  if (call.name.starts_with(kind == MemoryKind::registered ? "cudaHost" : "cudaFree") &&
      (kind == MemoryKind::pinned) == (call.name == "cudaFreeHost"))
    program().allocations.erase(found);
}

/// Gives the runtime other arguments than the program's, where that is needed.
void replace_arguments(auto, auto&...) {}

void replace_arguments(OneOf<call::cudaLaunchHostFunc, call::cudaStreamAddCallback> auto, cudaStream_t& stream,
                       auto& function, void*& data, auto&...) {
  time_host_function(stream, function, data);
}

/// Only after a call that succeeded.
void after(auto, auto...) {}

void add_allocation(const void* pointer, size_t bytes, MemoryKind kind) {
  if (pointer != nullptr)
    program().allocations[address_of(pointer)] = {address_of(pointer), bytes, kind, channel::current_stack()};
  watch_allocations();
}

void after(OneOf<call::cudaMalloc, call::cudaMallocAsync, call::cudaMallocFromPoolAsync> auto, void** pointer,
           size_t bytes, auto...) {
  add_allocation(*pointer, bytes, MemoryKind::device);
}
void after(OneOf<call::cudaMallocHost, call::cudaHostAlloc> auto, void** pointer, size_t bytes, auto...) {
  add_allocation(*pointer, bytes, MemoryKind::pinned);
}
void after(call::cudaMallocManaged, void** pointer, size_t bytes, unsigned) {
  add_allocation(*pointer, bytes, MemoryKind::managed);
}
void after(call::cudaHostRegister, void* pointer, size_t bytes, unsigned) {
  add_allocation(pointer, bytes, MemoryKind::registered);
}
void after(call::cudaMallocPitch, void** pointer, size_t* pitch, size_t, size_t height) {
  add_allocation(*pointer, *pitch * height, MemoryKind::device);
}
void after(call::cudaMalloc3D, cudaPitchedPtr* box, cudaExtent extent) {
  add_allocation(box->ptr, box->pitch * extent.height * extent.depth, MemoryKind::device);
}
void after(call::cudaDeviceReset) {
  program().allocations.clear();
  program().textures.clear();
  program().surfaces.clear();
}

void after(call::__cudaGetKernel, cudaKernel_t* kernel, const void* function) {
  if (const auto known = program().kernels.find(function); known != program().kernels.end())
    program().kernels[*kernel] = known->second;
}

void after(call::cudaCreateTextureObject, cudaTextureObject_t* texture, auto...) {
  program().textures.insert(*texture);
}
void after(call::cudaCreateSurfaceObject, cudaSurfaceObject_t* surface, auto...) {
  program().surfaces.insert(*surface);
}
void after(call::cudaDestroyTextureObject, cudaTextureObject_t texture) { program().textures.erase(texture); }
void after(call::cudaDestroySurfaceObject, cudaSurfaceObject_t surface) { program().surfaces.erase(surface); }

[[gnu::constructor]] void start() {
  if (channel::job().is_output_watched) std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

/// While it lives, this thread's calls are ours and not the program's.
class Inside {
 public:
  Inside() { is_inside = true; }
  Inside(const Inside&) = delete;
  ~Inside() { is_inside = false; }

 private:
  std::scoped_lock<std::recursive_mutex> lock_{program().mutex};
};

/// NVIDIA's runtime has no such clock.
void pause_host_clock(bool is_paused) {
  static auto* const ours = from_runtime<decltype(__cudaPauseHostClock)>("__cudaPauseHostClock");
  if (ours != nullptr) ours(is_paused);
}

template <typename Call, typename Signature>
struct Hook;

template <typename Call, typename Result, typename... Arguments>
struct Hook<Call, Result(Arguments...)> {
  using Signature = Result(Arguments...);

  static Result run(Arguments... arguments) {
    const channel::HostClockPause<pause_host_clock> pause;
    static auto* const next = from_runtime<Signature>(Call::name);
    if (is_inside) return next(arguments...);
    Inside(), before(Call(), arguments...), replace_arguments(Call(), arguments...);
    if constexpr (std::is_void_v<Result>) {
      next(arguments...);
    } else {
      const cudaError_t result = next(arguments...);
      const Inside inside;
      if (result == cudaSuccess)
        after(Call(), arguments...);
      else if (OneOf<Call, call::cudaGetLastError, call::cudaPeekAtLastError>)
        note_error_taken();
      else if (result != cudaErrorNotReady || !OneOf<Call, call::cudaEventQuery, call::cudaStreamQuery>)
        note_failure(Call::name, result);
      return result;
    }
  }
};

}  // namespace
}  // namespace warpscope::watch

// An indirect function gives a template's instance a C name, so no signature is written out again.
#define WARPSCOPE_HOOK(function)                                                                        \
  using Hook_##function = warpscope::watch::Hook<warpscope::watch::call::function, decltype(function)>; \
  extern "C" Hook_##function::Signature* choose_##function() { return Hook_##function::run; }           \
  extern "C" Hook_##function::Signature function __attribute__((ifunc("choose_" #function)));
WARPSCOPE_WATCHED_CALLS(WARPSCOPE_HOOK)
