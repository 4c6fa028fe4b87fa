#pragma once

#include <functional>
#include <string>

#include "render/window.hpp"

namespace warpscope::testing {

/// Drops a `file://` address on the window as a file manager does: from another client of the X server, by the XDND
/// protocol. `pump` lets the window handle its events. Returns whether the window said that it took the drop.
bool drop_on(render::Window& window, const std::string& address, const std::function<void()>& pump);

}  // namespace warpscope::testing
