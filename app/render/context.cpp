#include "render/context.hpp"

#include <GL/glew.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLFW/glfw3.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "render/gl_checks.hpp"

namespace warpscope::render {
namespace {

/// A context that asks to hear of resets can tell when it is lost. Those that share objects must ask alike.
EGLContext create_context(EGLDisplay display, EGLContext shared) {
  if (eglBindAPI(EGL_OPENGL_API) == EGL_FALSE) return EGL_NO_CONTEXT;
  for (const EGLint on_reset : {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, EGL_NONE}) {
    // clang-format off
    const std::array<EGLint, 9> attributes{
        EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3,
        EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
        on_reset, EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE};
    // clang-format on
    if (EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, shared, attributes.data())) return context;
  }
  return EGL_NO_CONTEXT;
}

/// Displays are never terminated: EGL hands the same one to every caller in the process.
class HeadlessContext final : public Context {
 public:
  HeadlessContext(EGLDisplay display, EGLContext context) : display_(display), context_(context) {}
  ~HeadlessContext() override {
    if (eglGetCurrentContext() == context_) release();
    eglDestroyContext(display_, context_);
  }

  void make_current() override {
    eglBindAPI(EGL_OPENGL_API);  // The choice of API is per thread.
    if (eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_FALSE) {
      throw InputError("cannot use the OpenGL context (EGL error {:#x})", eglGetError());
    }
  }
  void release() override { eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT); }
  std::unique_ptr<Context> share() override {
    EGLContext shared = create_context(display_, context_);
    if (shared == EGL_NO_CONTEXT) throw InputError("cannot share the OpenGL context (EGL error {:#x})", eglGetError());
    return std::make_unique<HeadlessContext>(display_, shared);
  }

 private:
  EGLDisplay display_;
  EGLContext context_;
};

/// The machine's EGL devices, those that CUDA can reach first.
std::vector<EGLDeviceEXT> devices() {
  const auto list = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
  const auto ask = reinterpret_cast<PFNEGLQUERYDEVICESTRINGEXTPROC>(eglGetProcAddress("eglQueryDeviceStringEXT"));
  std::vector<EGLDeviceEXT> found(32);
  EGLint count = 0;
  if (list == nullptr || ask == nullptr || list(static_cast<EGLint>(found.size()), found.data(), &count) == 0)
    return {};
  found.resize(count);
  std::ranges::stable_partition(found, [&](EGLDeviceEXT device) {
    const char* extensions = ask(device, EGL_EXTENSIONS);
    return extensions != nullptr && std::string_view(extensions).find("EGL_NV_device_cuda") != std::string_view::npos;
  });
  return found;
}

std::unique_ptr<Context> try_platform(EGLenum platform, void* device) {
  EGLDisplay display = eglGetPlatformDisplay(platform, device, nullptr);
  if (display == EGL_NO_DISPLAY || eglInitialize(display, nullptr, nullptr) == EGL_FALSE) return nullptr;
  EGLContext handle = create_context(display, EGL_NO_CONTEXT);
  if (handle == EGL_NO_CONTEXT) return nullptr;
  auto context = std::make_unique<HeadlessContext>(display, handle);
  context->make_current();
  load_functions();
  return context;
}

}  // namespace

std::unique_ptr<Context> make_headless_context() {
  for (EGLDeviceEXT device : devices()) {
    if (auto context = try_platform(EGL_PLATFORM_DEVICE_EXT, device)) return context;
  }
  if (auto context = try_platform(EGL_PLATFORM_SURFACELESS_MESA, nullptr)) return context;
  throw InputError(
      "no OpenGL 3.3 driver was found through EGL; install Mesa (on Debian: libegl-mesa0 libgl1-mesa-dri)");
}

bool has_current_context() { return eglGetCurrentContext() != EGL_NO_CONTEXT || glfwGetCurrentContext() != nullptr; }

std::string renderer_name() {
  const GLubyte* answer = glGetString(GL_RENDERER);
  if (answer == nullptr) throw_lost_context();
  const std::string name = reinterpret_cast<const char*>(answer);
  return name.substr(0, std::min(name.find(" ("), name.find('/')));
}

bool renders_in_software() { return renderer_name().starts_with("llvmpipe"); }

void load_functions() {
  glewExperimental = GL_TRUE;
  const GLenum status = glewInit();
  // Under EGL and Wayland there is no GLX display, and by then GLEW has loaded all that we use.
  if (status != GLEW_OK && status != GLEW_ERROR_NO_GLX_DISPLAY) {
    throw InputError("cannot load OpenGL: {}", reinterpret_cast<const char*>(glewGetErrorString(status)));
  }
  glGetError();  // GLEW's own probing may leave one.
}

}  // namespace warpscope::render
