#pragma once

#include <cstdint>

#include "lessons/facts.hpp"

namespace warpscope::ui {

/// For a lesson about interop: how long a frame takes from CUDA to OpenGL. It keeps the last answer. Use it on one
/// thread, with a context current there.
class RouteFacts {
 public:
  /// `copy_ms`, and `measured`: with no GPU it is predicted from the default profile's copy speeds. Where interop
  /// works, `register_ms` and `interop_ms` too.
  const lessons::Facts& of(std::uint64_t frame_bytes, bool has_gpu);

 private:
  std::uint64_t frame_bytes_ = 0;
  lessons::Facts facts_;
};

}  // namespace warpscope::ui
