#pragma once

#include <cupti_callbacks.h>

#include "recorder/log.hpp"

/// The streams and events that calls act on, from their arguments. CUPTI has records for most of them, but enabling
/// those slows every call of the program, launches and queries included. No CUDA function may be called from here.
namespace warpscope::recorder {

void watch_calls(CUpti_SubscriberHandle subscriber);

/// For the entry into a driver call, and for its return.
void log_call(CUpti_CallbackId id, const CUpti_CallbackData& call);

/// See HostTimer.
Operation* expect_host_function();
void log_host_function(Operation* expected, std::int64_t start_ns);

}  // namespace warpscope::recorder
