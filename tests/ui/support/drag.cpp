#include "ui/support/drag.hpp"

#define GLFW_EXPOSE_NATIVE_X11
#include <GLFW/glfw3.h>
#include <GLFW/glfw3native.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>

namespace warpscope::testing {

bool drop_on(render::Window& window, const std::string& address, const std::function<void()>& pump) {
  const std::unique_ptr<Display, int (*)(Display*)> connection(XOpenDisplay(nullptr), XCloseDisplay);
  Display* display = connection.get();
  const auto atom = [&](const char* name) { return XInternAtom(display, name, False); };
  const ::Window target = glfwGetX11Window(window.handle());
  const ::Window source = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
  const auto send = [&](const char* message, const std::array<unsigned long, 4>& words) {
    XEvent event{.xclient = {.type = ClientMessage, .window = target, .message_type = atom(message), .format = 32}};
    event.xclient.data.l[0] = static_cast<long>(source);
    std::ranges::copy(words, event.xclient.data.l + 1);
    XSendEvent(display, target, False, NoEventMask, &event);
  };

  constexpr unsigned long version = 5;
  XSetSelectionOwner(display, atom("XdndSelection"), source, CurrentTime);
  send("XdndEnter", {version << 24, atom("text/uri-list")});
  send("XdndPosition", {0, 600 << 16 | 300, CurrentTime, atom("XdndActionCopy")});

  const std::string list = address + "\r\n";
  const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  for (XEvent event; std::chrono::steady_clock::now() < limit;) {
    if (XPending(display) == 0) {
      pump();
      continue;
    }
    XNextEvent(display, &event);
    if (event.type == SelectionRequest) {
      const XSelectionRequestEvent& asked = event.xselectionrequest;
      XChangeProperty(display, asked.requestor, asked.property, asked.target, 8, PropModeReplace,
                      reinterpret_cast<const unsigned char*>(list.data()), static_cast<int>(list.size()));
      XEvent answer{.xselection = {.type = SelectionNotify,
                                   .requestor = asked.requestor,
                                   .selection = asked.selection,
                                   .target = asked.target,
                                   .property = asked.property,
                                   .time = asked.time}};
      XSendEvent(display, asked.requestor, False, NoEventMask, &answer);
    } else if (event.type == ClientMessage) {
      const bool accepts = event.xclient.data.l[1] != 0;
      if (!accepts || event.xclient.message_type == atom("XdndFinished")) return accepts;
      send("XdndDrop", {0, CurrentTime});
    }
  }
  return false;
}

}  // namespace warpscope::testing
