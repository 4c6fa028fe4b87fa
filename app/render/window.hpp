#pragma once

#include <memory>
#include <string>

#include "render/context.hpp"
#include "render/image.hpp"

struct GLFWwindow;

namespace warpscope::render {

/// The desktop window and its context, which is current after construction. There is one at a time, on the main thread.
class Window final : public Context {
 public:
  enum class Visibility { shown, hidden };

  /// `size` is at 100% scale, and shrinks to fit the screen. Throws InputError where there is no display or its OpenGL
  /// is too old.
  Window(const std::string& title, Size size, Visibility visibility = Visibility::shown);
  ~Window() override;

  void make_current() override;
  void release() override;
  std::unique_ptr<Context> share() override;

  GLFWwindow* handle() const { return handle_; }
  Size framebuffer_size() const;
  /// How much larger than at 100% things must be drawn, in the units of the window's coordinates.
  float scale() const;

 private:
  GLFWwindow* handle_ = nullptr;
};

}  // namespace warpscope::render
