#include "recorder/subscription.hpp"

#include <cupti.h>
#include <dlfcn.h>

#include <array>
#include <atomic>

#include "recorder/activity.hpp"
#include "recorder/calls.hpp"

namespace warpscope::recorder {
namespace {

CUpti_SubscriberHandle subscriber = nullptr;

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
  } else {
    log_call(id, *static_cast<const CUpti_CallbackData*>(data));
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
  watch_calls(subscriber);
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
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  reinterpret_cast<CUresult (*)(CUcontext*)>(dlsym(driver, "cuCtxGetCurrent"))(&context);
  std::uint32_t id = 0;
  cuptiGetStreamIdEx(context, static_cast<CUstream>(stream), 0, &id);
  return id;
}

}  // namespace warpscope::recorder
