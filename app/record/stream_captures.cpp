#include "record/stream_captures.hpp"

namespace warpscope::record {

bool StreamCaptures::takes_effect(const recorder::Target& call) {
  using enum recorder::Target::Action;
  if (call.action == begin_capture) streams_[call.stream] = call.stream;
  if (call.action == end_capture) {
    const auto ends = [&](const auto& member) { return member.second == call.stream; };
    std::erase_if(streams_, ends);
    std::erase_if(events_, ends);
    return false;
  }
  if (const auto event = events_.find(call.event); call.action == wait && event != events_.end())
    streams_.emplace(call.stream, event->second);
  const auto stream = streams_.find(call.stream);
  if (call.action == record) {
    events_.erase(call.event);
    if (stream != streams_.end()) events_[call.event] = stream->second;
  }
  return stream == streams_.end();
}

}  // namespace warpscope::record
