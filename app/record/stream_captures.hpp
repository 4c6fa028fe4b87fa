#pragma once

#include <cstdint>
#include <unordered_map>

#include "recorder/log.hpp"

namespace warpscope::record {

/// Follows which streams are being captured into graphs. A stream joins a capture by waiting for one of its events.
class StreamCaptures {
 public:
  /// Takes a process's calls in order. Says whether this one records or waits now, and not in some graph.
  bool takes_effect(const recorder::Target& call);

 private:
  /// Both lead to the stream in which the capture began.
  std::unordered_map<std::uint32_t, std::uint32_t> streams_;
  std::unordered_map<std::uint64_t, std::uint32_t> events_;
};

}  // namespace warpscope::record
