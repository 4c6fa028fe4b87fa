#include "runtime/call.hpp"

using namespace warpscope::runtime;
using warpscope::timeline::StreamKind;

namespace {

constexpr int least_priority = 0;
constexpr int greatest_priority = -5;

}  // namespace

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api([&](Call&) {
    if (least != nullptr) *least = least_priority;
    if (greatest != nullptr) *greatest = greatest_priority;
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api([&](Call& call) {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = call.runtime.streams.add(
        call.make_stream(flags == cudaStreamNonBlocking ? StreamKind::non_blocking : StreamKind::blocking,
                         std::clamp(priority, greatest_priority, least_priority)));
  });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&](Call& call) { call.runtime.streams.remove(stream); });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api([&](Call& call) { at(priority) = call.stream(stream).priority; });
}
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api([&](Call& call) { at(flags) = call.stream(stream).kind == StreamKind::non_blocking; });
}
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return api([&](Call& call) { at(device) = call.stream(stream).device; });
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return api([&](Call& call) { at(id) = call.stream(stream).number + 1; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue* value) {
  return api([&](Call& call) { call.stream(stream).attributes[attribute] = at(value); });
}
cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, cudaStreamAttrValue* value) {
  return api([&](Call& call) { at(value) = call.stream(stream).attributes[attribute]; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&](Call& call) { call.synchronize(call.stream(stream)); });
}
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api([&](Call& call) { call.synchronize(call.stream(stream), true); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return api([&](Call& call) {
    require(flags <= cudaEventWaitExternal);
    call.hold(call.stream(stream), *call.runtime.events[event]);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&](Call& call) {
    require(function != nullptr);
    call.issue(call.stream(stream), HostCall{[=](cudaError_t) { function(data); }});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return api([&](Call& call) {
    require(callback != nullptr && flags == 0);
    call.issue(call.stream(stream), HostCall{[=](cudaError_t status) { callback(stream, status, data); }, false});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&](Call& call) {
    require(event != nullptr && flags < 2 * cudaEventInterprocess);
    *event =
        call.runtime.events.add(std::make_shared<Event>(Event{call.thread.device, flags, call.runtime.events_made++}));
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&](Call& call) { call.runtime.events.remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream) {
  return api([&](Call& call) {
    const std::shared_ptr<Event> event = call.runtime.events[handle];
    require(event->device == call.stream(stream).device, cudaErrorInvalidResourceHandle);
    call.record(*event, call.stream(stream));
  });
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&](Call& call) { call.synchronize(*call.runtime.events[event]); });
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&](Call& call) { call.synchronize(*call.runtime.events[event], true); });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start_handle, cudaEvent_t end_handle) {
  return api([&](Call& call) {
    require(ms != nullptr);
    const Event &start = *call.runtime.events[start_handle], &end = *call.runtime.events[end_handle];
    require(start.step && end.step && start.device == end.device &&
                ((start.flags | end.flags) & cudaEventDisableTiming) == 0,
            cudaErrorInvalidResourceHandle);
    require(start.position.tasks.front()->is_done && end.position.tasks.front()->is_done, cudaErrorNotReady);
    *ms = static_cast<float>(call.runtime.forecast.elapsed_ms(*start.step, *end.step));
  });
}
