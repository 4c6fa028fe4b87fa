#pragma once

#include <stop_token>

#include "timeline/trace.hpp"

namespace warpscope::record {

/// What pageable copies cost is known only beside the speed of pinned ones. Where neither a trace from this machine nor
/// a timing profile gives that, this measures it, once for each kind of GPU. It leaves the trace as it is if the GPU
/// cannot be used. Throws Cancelled.
void add_pinned_speed(timeline::Trace& trace, const std::stop_token& stop);

}  // namespace warpscope::record
