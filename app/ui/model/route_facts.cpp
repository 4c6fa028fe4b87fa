#include "ui/model/route_facts.hpp"

#include "render/route_times.hpp"
#include "timeline/timing.hpp"

namespace warpscope::ui {

const lessons::Facts& RouteFacts::of(std::uint64_t frame_bytes, bool has_gpu) {
  if (frame_bytes == frame_bytes_ && !facts_.empty() && (facts_.at("measured") != 0) == has_gpu) return facts_;
  if (has_gpu) {
    const render::RouteTimes times = render::time_routes(frame_bytes);
    facts_ = {{"measured", 1}, {"copy_ms", times.copy_ms}};
    if (times.register_ms) facts_["register_ms"] = *times.register_ms;
    if (times.interop_ms) facts_["interop_ms"] = *times.interop_ms;
  } else {
    // OpenGL stages an upload as CUDA stages a pageable copy.
    const timeline::TimingProfile profile = timeline::load_timing(timeline::default_timing);
    facts_ = {{"measured", 0},
              {"copy_ms", (profile.pinned_out.ns(frame_bytes) + profile.pageable_in.ns(frame_bytes)) / 1e6}};
  }
  frame_bytes_ = frame_bytes;
  return facts_;
}

}  // namespace warpscope::ui
