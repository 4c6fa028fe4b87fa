#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

/// Strings over a stream socket, each behind its length.
namespace warpscope {

/// Says whether all of it went.
inline bool send_message(int socket, std::string_view message) {
  const std::size_t size = message.size();
  for (std::string_view left : {std::string_view(reinterpret_cast<const char*>(&size), sizeof size), message}) {
    while (!left.empty()) {
      const ssize_t sent = send(socket, left.data(), left.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return false;
      left.remove_prefix(sent > 0 ? sent : 0);
    }
  }
  return true;
}

/// Nothing where the other side has gone, the socket's time is up (errno is then EAGAIN), or it is too long (EMSGSIZE).
inline std::optional<std::string> receive_message(int socket, std::size_t limit_bytes) {
  const auto fill = [&](char* to, std::size_t bytes) {
    while (bytes > 0) {
      errno = 0;
      const ssize_t count = recv(socket, to, bytes, 0);
      if (count <= 0 && errno != EINTR) return false;
      if (count > 0) to += count, bytes -= count;
    }
    return true;
  };
  std::size_t size = 0;
  if (!fill(reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  errno = EMSGSIZE;
  if (size > limit_bytes) return std::nullopt;
  std::string message(size, '\0');
  return fill(message.data(), size) ? std::optional(std::move(message)) : std::nullopt;
}

}  // namespace warpscope
