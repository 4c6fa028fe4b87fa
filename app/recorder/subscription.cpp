#include "recorder/subscription.hpp"

#include <cupti.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <memory>
#include <string_view>

#include "recorder/activity.hpp"

namespace warpscope::recorder {
namespace {

constexpr std::array watched_calls{
    CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc,      CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback,   CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync,    CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync_v2, CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync_v2_ptsz};

CUpti_SubscriberHandle subscriber = nullptr;

/// The driver is loaded by the time that this is called, and stays.
template <typename Function>
Function* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(dlsym(driver, name));
}

/// Where a call's work goes. For a stream that is being captured into a graph, nothing runs yet.
struct Destination {
  Destination(const CUpti_CallbackData& call, CUstream handle) : correlation(call.correlationId) {
    if (handle == nullptr && std::string_view(call.functionName).ends_with("_ptsz")) handle = CU_STREAM_PER_THREAD;
    static const auto ask = driver_function<CUresult(CUstream, CUstreamCaptureStatus*)>("cuStreamIsCapturing");
    CUstreamCaptureStatus status{};
    runs = ask(handle, &status) == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_NONE &&
           cuptiGetDeviceId(call.context, &device) == CUPTI_SUCCESS &&
           cuptiGetStreamIdEx(call.context, handle, handle == CU_STREAM_PER_THREAD, &stream) == CUPTI_SUCCESS;
  }

  bool runs = false;
  std::uint32_t device = 0, stream = 0, correlation;
};

/// Stands between the driver and one of the program's host functions, once. That gets `Leading`, then its own data.
template <typename... Leading>
struct TimedFunction {
  using Function = void (*)(Leading..., void*);

  static void put_in_place(const Destination& to, Function& function, void*& data) {
    if (!to.runs || function == nullptr) return;
    data = new TimedFunction{to, function, data};
    function = run;
  }

  static void run(Leading... leading, void* pointer) {
    const std::unique_ptr<TimedFunction> self(static_cast<TimedFunction*>(pointer));
    const std::int64_t start_ns = now_ns();
    self->function(leading..., self->data);
    add_entry(Type::operation, Operation{.start_ns = start_ns,
                                         .end_ns = now_ns(),
                                         .device = self->to.device,
                                         .stream = self->to.stream,
                                         .correlation = self->to.correlation,
                                         .kind = Operation::Kind::callback});
  }

  Destination to;
  Function function;
  void* data;
};

void add_prefetch(const CUpti_CallbackData& call, const auto& parameters, bool to_device) {
  if (const Destination to(call, parameters.hStream); to.runs)
    add_entry(Type::prefetch,
              Prefetch{now_ns(), parameters.devPtr, parameters.count, to.device, to.stream, to.correlation, to_device});
}

/// The driver goes on with these, and not with its own copy.
template <typename Parameters>
Parameters& parameters_of(const CUpti_CallbackData& call) {
  return *static_cast<Parameters*>(const_cast<void*>(call.functionParams));
}

void enter_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc_ptsz: {
      auto& given = parameters_of<cuLaunchHostFunc_params>(call);
      return TimedFunction<>::put_in_place({call, given.hStream}, given.fn, given.userData);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback_ptsz: {
      auto& given = parameters_of<cuStreamAddCallback_params>(call);
      return TimedFunction<CUstream, CUresult>::put_in_place({call, given.hStream}, given.callback, given.userData);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync_ptsz: {
      const auto& given = parameters_of<cuMemPrefetchAsync_params>(call);
      return add_prefetch(call, given, given.dstDevice != CU_DEVICE_CPU);
    }
    default: {
      const auto& given = parameters_of<cuMemPrefetchAsync_v2_params>(call);
      return add_prefetch(call, given, given.location.type == CU_MEM_LOCATION_TYPE_DEVICE);
    }
  }
}

/// CUPTI takes this only once the driver has started.
void trace_migrations() {
  constexpr auto scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
  std::array<CUpti_ActivityUnifiedMemoryCounterConfig, 2> counters{
      {{scope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 0, 1},
       {scope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 0, 1}}};
  CUptiResult result = cuptiActivityConfigureUnifiedMemoryCounter(counters.data(), counters.size());
  if (result == CUPTI_SUCCESS) result = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (result != CUPTI_SUCCESS) add_bytes(Type::no_migrations, describe(result));
}

void CUPTIAPI on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    static std::atomic<bool> done;
    if (!done.exchange(true)) trace_migrations();
  } else if (const auto& call = *static_cast<const CUpti_CallbackData*>(data); call.callbackSite == CUPTI_API_ENTER) {
    enter_call(id, call);
  }
}

}  // namespace

CUptiResult subscribe(bool whole_program) {
  if (is_subscribed()) return CUPTI_SUCCESS;
  CUpti_SubscriberHandle handle = nullptr;
  if (const CUptiResult result = cuptiSubscribe(&handle, on_callback, nullptr)) return result;
  subscriber = handle;
  if (!whole_program) return CUPTI_SUCCESS;
  for (const CUpti_CallbackId id : {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED})
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  for (const CUpti_CallbackId id : watched_calls) cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  return CUPTI_SUCCESS;
}

bool is_subscribed() { return subscriber != nullptr; }

const char* describe(CUptiResult result) {
  const char* text = "an unknown CUPTI error";
  cuptiGetResultString(result, &text);
  return text;
}

std::int64_t now_ns() {
  std::uint64_t time = 0;
  cuptiGetTimestamp(&time);
  return static_cast<std::int64_t>(time);
}

std::uint32_t stream_id(void* stream) {
  // The default stream is one per context, and CUPTI needs telling which.
  CUcontext context = nullptr;
  driver_function<CUresult(CUcontext*)>("cuCtxGetCurrent")(&context);
  std::uint32_t id = 0;
  cuptiGetStreamIdEx(context, static_cast<CUstream>(stream), 0, &id);
  return id;
}

}  // namespace warpscope::recorder
