#pragma once

#include <cstddef>

#include "gpu/handles.hpp"

namespace warpscope::gpu {

/// Memory that is kept from run to run, and replaced only when it is too small or far too large.
template <typename Memory, Memory (*Allocate)(std::size_t)>
class Reserve {
 public:
  /// The contents are lost whenever the address changes.
  template <typename T = std::byte>
  T* fit(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes > capacity_ || bytes + slack_bytes < capacity_) {
      memory_.reset();
      capacity_ = 0;
      memory_ = Allocate(bytes);
      capacity_ = bytes;
    }
    return reinterpret_cast<T*>(memory_.get());
  }

 private:
  static constexpr std::size_t slack_bytes = std::size_t{128} << 20;

  Memory memory_;
  std::size_t capacity_ = 0;
};

using DeviceReserve = Reserve<DeviceMemory, allocate_device>;
using PinnedReserve = Reserve<PinnedMemory, allocate_pinned>;

}  // namespace warpscope::gpu
