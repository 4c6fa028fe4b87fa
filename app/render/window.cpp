#include "render/window.hpp"

#include <GLFW/glfw3.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"

namespace warpscope::render {
namespace {

std::string last_error() {
  const char* description = nullptr;
  glfwGetError(&description);
  return description != nullptr ? description : "no reason given";
}

/// A context that asks to hear of resets can tell when it is lost. Those that share objects must ask alike.
GLFWwindow* create_window(Size size, const char* title, Window::Visibility visibility, GLFWwindow* shared) {
  glfwDefaultWindowHints();
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  glfwWindowHint(GLFW_ALPHA_BITS, 0);
  glfwWindowHint(GLFW_VISIBLE, visibility == Window::Visibility::shown ? GLFW_TRUE : GLFW_FALSE);
  glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
  for (const int name : {GLFW_X11_CLASS_NAME, GLFW_X11_INSTANCE_NAME, GLFW_WAYLAND_APP_ID})
    glfwWindowHintString(name, "warpscope");
  for (const int on_reset : {GLFW_LOSE_CONTEXT_ON_RESET, GLFW_NO_ROBUSTNESS}) {
    glfwWindowHint(GLFW_CONTEXT_ROBUSTNESS, on_reset);
    if (GLFWwindow* window = glfwCreateWindow(size.width, size.height, title, nullptr, shared)) return window;
  }
  return nullptr;
}

void use_context(GLFWwindow* window) {
  glfwMakeContextCurrent(window);
  if (glfwGetCurrentContext() != window) throw InputError("cannot use the OpenGL context: {}", last_error());
}

/// GLFW has no context without a window, so a worker's belongs to a hidden one.
class HiddenContext final : public Context {
 public:
  explicit HiddenContext(GLFWwindow* shared) : handle_(create_window({1, 1}, "", Window::Visibility::hidden, shared)) {
    if (handle_ == nullptr) throw InputError("cannot share the window's OpenGL context: {}", last_error());
  }
  ~HiddenContext() override { glfwDestroyWindow(handle_); }

  void make_current() override { use_context(handle_); }
  void release() override { glfwMakeContextCurrent(nullptr); }
  std::unique_ptr<Context> share() override { return std::make_unique<HiddenContext>(handle_); }

 private:
  GLFWwindow* handle_;
};

Size fitted_to_screen(Size size) {
  GLFWmonitor* monitor = glfwGetPrimaryMonitor();
  if (monitor == nullptr) return size;
  Size room;
  float scale = 1;
  glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &room.width, &room.height);
  if (glfwGetPlatform() == GLFW_PLATFORM_X11) glfwGetMonitorContentScale(monitor, &scale, nullptr);
  if (room.width <= 0 || room.height <= 0 || scale <= 0) return size;
  return {std::min(size.width, static_cast<int>(room.width / scale)),
          std::min(size.height, static_cast<int>(room.height / scale))};
}

}  // namespace

Window::Window(const std::string& title, Size size, Visibility visibility) {
  // With neither of these there is no Wayland, and asking for it prints an error.
  if (std::getenv("XDG_RUNTIME_DIR") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr)
    glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
  if (glfwInit() == GLFW_FALSE) {
    throw InputError("cannot open a window ({}); with no display, use --screenshot OUT.png or `warpscope analyze`",
                     last_error());
  }
  try {
    handle_ = create_window(fitted_to_screen(size), title.c_str(), visibility, nullptr);
    if (handle_ == nullptr) {
      throw InputError("the window needs OpenGL 3.3 ({}); update the graphics driver, or set LIBGL_ALWAYS_SOFTWARE=1",
                       last_error());
    }
    glfwSetWindowSizeLimits(handle_, 800, 500, GLFW_DONT_CARE, GLFW_DONT_CARE);
    use_context(handle_);
    glfwSwapInterval(1);
    load_functions();
  } catch (...) {
    glfwTerminate();
    throw;
  }
}

Window::~Window() { glfwTerminate(); }

void Window::make_current() { use_context(handle_); }

void Window::release() { glfwMakeContextCurrent(nullptr); }

std::unique_ptr<Context> Window::share() { return std::make_unique<HiddenContext>(handle_); }

Size Window::framebuffer_size() const {
  Size size;
  glfwGetFramebufferSize(handle_, &size.width, &size.height);
  return size;
}

float Window::scale() const {
  // Wayland scales the framebuffer and leaves the coordinates alone.
  if (glfwGetPlatform() == GLFW_PLATFORM_WAYLAND) return 1;
  float scale = 1;
  glfwGetWindowContentScale(handle_, &scale, nullptr);
  return std::clamp(scale, 1.F, 4.F);
}

}  // namespace warpscope::render
