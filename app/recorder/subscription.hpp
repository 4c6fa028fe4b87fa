#pragma once

#include <cupti_result.h>

#include <cstdint>

/// Our one subscription to CUPTI's callbacks.
namespace warpscope::recorder {

/// Claims CUPTI for the life of the process. That is how its clients find out about each other: it fails where a
/// profiler was there first, and turns away one that comes later. `whole_program` also logs those calls.
CUptiResult subscribe(bool whole_program);
bool is_subscribed();

const char* describe(CUptiResult result);

/// CUPTI's clock: the system's on Linux, but another under WSL.
std::int64_t now_ns();

/// The id that operations of this stream of the current device carry.
std::uint32_t stream_id(void* stream);

}  // namespace warpscope::recorder
