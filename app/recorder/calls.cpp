#include "recorder/calls.hpp"

#include <cupti.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>
#include <utility>

#include "recorder/activity.hpp"
#include "recorder/subscription.hpp"

namespace warpscope::recorder {
namespace {

using Action = Target::Action;

std::uint32_t id_of(CUstream stream, const CUpti_CallbackData& call) {
  if (stream == nullptr && std::string_view(call.functionName).ends_with("_ptsz")) stream = CU_STREAM_PER_THREAD;
  const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  std::uint32_t id = 0;
  const CUptiResult result =
      cuptiGetStreamIdEx(is_default ? call.context : nullptr, stream, stream == CU_STREAM_PER_THREAD, &id);
  return result == CUPTI_SUCCESS ? id : Target::no_stream;
}

bool has_succeeded(const CUpti_CallbackData& call) {
  return call.callbackSite == CUPTI_API_EXIT && *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
}

template <typename Parameters, Action action>
void log_target(const CUpti_CallbackData& call) {
  // A capture ends even where the call that ends it fails.
  if (action == Action::end_capture ? call.callbackSite != CUPTI_API_EXIT : !has_succeeded(call)) return;
  const auto& given = *static_cast<const Parameters*>(call.functionParams);
  Target target{
      .correlation = call.correlationId, .context = call.contextUid, .stream = Target::no_stream, .action = action};
  if constexpr (requires { given.hEvent; }) target.event = reinterpret_cast<std::uintptr_t>(given.hEvent);
  if constexpr (requires { given.hStream; }) target.stream = id_of(given.hStream, call);
  add_entry(Type::target, target);
}

template <typename Parameters>
void log_prefetch(const CUpti_CallbackData& call) {
  if (call.callbackSite == CUPTI_API_ENTER) *call.correlationData = now_ns();
  if (!has_succeeded(call)) return;
  const auto& given = *static_cast<const Parameters*>(call.functionParams);
  Prefetch prefetch{static_cast<std::int64_t>(*call.correlationData),
                    given.devPtr,
                    given.count,
                    call.contextUid,
                    id_of(given.hStream, call),
                    call.correlationId};
  if constexpr (requires { given.location; })
    prefetch.to_device = given.location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  else
    prefetch.to_device = given.dstDevice != CU_DEVICE_CPU;
  add_entry(Type::prefetch, prefetch);
}

thread_local Operation* expected_function = nullptr;

template <typename Parameters>
void place_function(const CUpti_CallbackData& call) {
  Operation* const operation = std::exchange(expected_function, nullptr);
  if (operation == nullptr) return;
  cuptiGetDeviceId(call.context, &operation->device);
  operation->stream = id_of(static_cast<const Parameters*>(call.functionParams)->hStream, call);
  operation->correlation = call.correlationId;
}

struct Watched {
  CUpti_CallbackId id;
  /// Called on entry and on return.
  void (*log)(const CUpti_CallbackData&);
};

// Most calls have a twin for programs in which each thread has a default stream of its own.
#define WARPSCOPE_CALL(name, log, ...) \
  Watched { CUPTI_DRIVER_TRACE_CBID_##name, log<name##_params __VA_OPT__(, ) __VA_ARGS__> }
#define WARPSCOPE_TWINS(name, ...) WARPSCOPE_CALL(name, __VA_ARGS__), WARPSCOPE_CALL(name##_ptsz, __VA_ARGS__)

constexpr std::array watched{WARPSCOPE_TWINS(cuEventRecord, log_target, Action::record),
                             WARPSCOPE_TWINS(cuEventRecordWithFlags, log_target, Action::record),
                             WARPSCOPE_TWINS(cuStreamWaitEvent, log_target, Action::wait),
                             WARPSCOPE_TWINS(cuStreamSynchronize, log_target, Action::wait),
                             WARPSCOPE_CALL(cuEventSynchronize, log_target, Action::wait),
                             WARPSCOPE_TWINS(cuStreamBeginCapture_v2, log_target, Action::begin_capture),
                             WARPSCOPE_TWINS(cuStreamBeginCaptureToGraph, log_target, Action::begin_capture),
                             WARPSCOPE_TWINS(cuStreamEndCapture, log_target, Action::end_capture),
                             WARPSCOPE_TWINS(cuLaunchHostFunc, place_function),
                             WARPSCOPE_TWINS(cuStreamAddCallback, place_function),
                             WARPSCOPE_TWINS(cuMemPrefetchAsync, log_prefetch),
                             WARPSCOPE_TWINS(cuMemPrefetchAsync_v2, log_prefetch)};

}  // namespace

void watch_calls(CUpti_SubscriberHandle subscriber) {
  for (const Watched& call : watched) cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call.id);
}

void log_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (const auto* found = std::ranges::find(watched, id, &Watched::id); found != watched.end()) found->log(call);
}

Operation* expect_host_function() { return expected_function = new Operation{.kind = Operation::Kind::callback}; }

void log_host_function(Operation* expected, std::int64_t start_ns) {
  const std::unique_ptr<Operation> operation(expected);
  operation->start_ns = start_ns;
  operation->end_ns = now_ns();
  add_entry(Type::operation, *operation);
}

}  // namespace warpscope::recorder
