#include "ui/support/display.hpp"

#include <array>
#include <cstdlib>
#include <reproc++/reproc.hpp>
#include <string>

#include "base/process.hpp"

namespace warpscope::testing {
namespace {

std::string start_server() {
  static reproc::process server;
  reproc::options options;
  options.redirect.err.type = reproc::redirect::discard;
  options.stop = {{reproc::stop::terminate, reproc::milliseconds(2000)}, {reproc::stop::kill, reproc::infinite}};
  // Should this process be killed, the server ends by itself a minute after its last client.
  const std::vector<std::string> command{"Xvfb",         "-displayfd", "1",   "-screen",    "0",
                                         "1920x1080x24", "-nolisten",  "tcp", "-terminate", "60"};
  if (server.start(command, options)) return {};
  // It prints its number once it is ready.
  std::string number;
  std::uint8_t letter = 0;
  while (!server.read(reproc::stream::out, &letter, 1).second && letter != '\n') number += static_cast<char>(letter);
  return number.empty() ? "" : ":" + number;
}

}  // namespace

bool use_test_display() {
  if (!find_on_path("xdotool")) return false;
  const char* given = std::getenv("WARPSCOPE_TEST_DISPLAY");
  static const std::string display = given != nullptr ? given : start_server();
  unsetenv("WAYLAND_DISPLAY");
  setenv("XDG_SESSION_TYPE", "x11", 1);
  return !display.empty() && setenv("DISPLAY", display.c_str(), 1) == 0;
}

}  // namespace warpscope::testing
