#include "runtime/call.hpp"

using namespace warpscope::runtime;

namespace {

using InStream = std::optional<cudaStream_t>;

void copy_bytes(Call& call, void* to, const void* from, size_t bytes, cudaMemcpyKind kind, InStream stream = {}) {
  issue_copy(call, rows_copy(to, bytes, from, bytes, bytes, 1, kind), stream);
}

void copy_to_peer(Call& call, const cudaMemcpy3DPeerParms& given, InStream stream = {}) {
  // Without a stream it comes after the earlier work of both devices, and before their later work.
  const auto drain = [&] {
    for (const int device : {given.srcDevice, given.dstDevice}) call.synchronize_device(call.ordinal(device));
  };
  if (stream)
    call.ordinal(given.srcDevice), call.ordinal(given.dstDevice);
  else
    drain();
  issue_copy(call,
             {given.srcArray, given.srcPos, given.srcPtr, given.dstArray, given.dstPos, given.dstPtr, given.extent,
              cudaMemcpyDeviceToDevice},
             stream);
  if (!stream) call.synchronize(call.stream(nullptr));
}

AllocationPtr variable_for(Call& call, const void* symbol) {
  const auto& variables = call.runtime.code.variables;
  const auto found = variables.find(symbol);
  require(found != variables.end(), cudaErrorInvalidSymbol);
  AllocationPtr variable = call.runtime.memory.variable(found->second, call.thread.device);
  require(variable != nullptr, cudaErrorInvalidSymbol);
  return variable;
}

/// `with_host` is the direction of a copy between this variable and the host.
void* part_of_variable(Call& call, const void* symbol, size_t offset, size_t bytes, cudaMemcpyKind kind,
                       cudaMemcpyKind with_host) {
  const AllocationPtr variable = variable_for(call, symbol);
  require(offset <= variable->bytes.size() && bytes <= variable->bytes.size() - offset);
  require(kind == with_host || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  return pointer_to(variable->address + offset);
}

void fill(Call& call, cudaPitchedPtr to, int value, cudaExtent extent, InStream handle = {}) {
  const Fill work = fill_for(call, to, value, extent);
  Stream& stream = call.stream(handle.value_or(nullptr));
  if (is_empty(extent)) return;
  if (!handle && work.to.allocation->kind != MemoryKind::device)
    call.issue_and_wait(stream, work, false);
  else
    call.issue(stream, work);
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api([&](Call& call) { copy_bytes(call, to, from, bytes, kind); });
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&](Call& call) { copy_bytes(call, to, from, bytes, kind, stream); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return api([&](Call& call) { issue_copy(call, rows_copy(to, to_pitch, from, from_pitch, width, height, kind), {}); });
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(
      [&](Call& call) { issue_copy(call, rows_copy(to, to_pitch, from, from_pitch, width, height, kind), stream); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return api([&](Call& call) { issue_copy(call, at(copy), {}); });
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return api([&](Call& call) { issue_copy(call, at(copy), stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return api([&](Call& call) {
    copy_to_peer(call, {.srcPtr = {const_cast<void*>(from)},
                        .srcDevice = from_device,
                        .dstPtr = {to},
                        .dstDevice = to_device,
                        .extent = {bytes, 1, 1}});
  });
}
cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return api([&](Call& call) {
    call.ordinal(to_device), call.ordinal(from_device),
        copy_bytes(call, to, from, bytes, cudaMemcpyDeviceToDevice, stream);
  });
}
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* copy) {
  return api([&](Call& call) { copy_to_peer(call, at(copy)); });
}
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copy, cudaStream_t stream) {
  return api([&](Call& call) { copy_to_peer(call, at(copy), stream); });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&](Call& call) { at(pointer) = pointer_to(variable_for(call, symbol)->address); });
}
cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return api([&](Call& call) { at(bytes) = variable_for(call, symbol)->bytes.size(); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return api([&](Call& call) {
    copy_bytes(call, part_of_variable(call, symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind);
  });
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&](Call& call) {
    copy_bytes(call, part_of_variable(call, symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind,
               stream);
  });
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return api([&](Call& call) {
    copy_bytes(call, to, part_of_variable(call, symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind);
  });
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return api([&](Call& call) {
    copy_bytes(call, to, part_of_variable(call, symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind,
               stream);
  });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return api([&](Call& call) { fill(call, {to}, value, {bytes, 1, 1}); });
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return api([&](Call& call) { fill(call, {to}, value, {bytes, 1, 1}, stream); });
}
cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return api([&](Call& call) { fill(call, {to, pitch}, value, {width, height, 1}); });
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return api([&](Call& call) { fill(call, {to, pitch}, value, {width, height, 1}, stream); });
}
cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return api([&](Call& call) { fill(call, to, value, extent); });
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return api([&](Call& call) { fill(call, to, value, extent, stream); });
}
