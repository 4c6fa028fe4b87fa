#include "render/gl_checks.hpp"

#include <memory>
#include <type_traits>

#include "base/error.hpp"
#include "render/context.hpp"

namespace warpscope::render {

void throw_lost_context() {
  throw InputError("OpenGL has stopped drawing, as after a reset of the GPU; start Warpscope again");
}

void check_context() {
  if (glGetString(GL_VERSION) == nullptr || (GLEW_ARB_robustness && glGetGraphicsResetStatusARB() != GL_NO_ERROR))
    throw_lost_context();
}

void check_opengl(std::string_view task) {
  const GLenum error = glGetError();
  check_context();
  if (error == GL_OUT_OF_MEMORY) throw InputError("OpenGL has no room to {}", task);
  if (error != GL_NO_ERROR) throw InputError("OpenGL cannot {} (error {:#x})", task, error);
}

void wait_for(GLsync fence) {
  if (fence == nullptr) throw_lost_context();
  const GLuint64 patience_s = renders_in_software() ? 600 : 30;
  const GLenum outcome = glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, patience_s * 1'000'000'000);
  if (outcome == GL_TIMEOUT_EXPIRED)
    throw InputError("OpenGL has not finished drawing after {} s; the GPU may be busy with another program",
                     patience_s);
  if (outcome != GL_ALREADY_SIGNALED && outcome != GL_CONDITION_SATISFIED) throw_lost_context();
}

void finish_drawing() {
  const std::unique_ptr<std::remove_pointer_t<GLsync>, PFNGLDELETESYNCPROC> fence(
      glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), glDeleteSync);
  wait_for(fence.get());
}

}  // namespace warpscope::render
