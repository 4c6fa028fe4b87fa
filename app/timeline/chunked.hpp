#pragma once

#include "timeline/schedule.hpp"

namespace warpscope::timeline {

inline constexpr std::uint32_t what_if_chunks = 4;

struct Chunked {
  Trace trace;
  Schedule schedule;
};

/// The same work with each operation cut into equal chunks, and a stream for each chunk. It is yet to be replayed.
Chunked cut_into_chunks(const Trace& trace, const Schedule& schedule);

}  // namespace warpscope::timeline
