#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>

namespace warpscope {

/// Something that the user gave us is wrong. The message is for them: it names the cause and, where it can, the fix.
class InputError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Work that was abandoned because its stop token was triggered.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

inline void throw_if_cancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled();
}

}  // namespace warpscope
