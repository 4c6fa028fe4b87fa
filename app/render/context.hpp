#pragma once

#include <memory>
#include <string>

namespace warpscope::render {

/// An OpenGL 3.3 core context. It may be current on one thread at a time.
class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// Throws InputError.
  virtual void make_current() = 0;
  virtual void release() = 0;
  /// Another context with the same buffers and textures, for a worker. Create and destroy it on this one's thread.
  virtual std::unique_ptr<Context> share() = 0;
};

/// A context that needs no display, current on this thread: on an NVIDIA GPU where there is one, else Mesa's.
/// Throws InputError, saying what to install, where there is none.
std::unique_ptr<Context> make_headless_context();

/// Whether this thread has a current context of any kind.
bool has_current_context();

/// What draws for the current context: "llvmpipe". Both throw InputError where that context is lost.
std::string renderer_name();
bool renders_in_software();

/// Finds OpenGL's functions. Each kind of Context calls it once its first context is current.
void load_functions();

}  // namespace warpscope::render
