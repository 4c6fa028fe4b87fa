#include "ui/shell/app.hpp"

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_internal.h>

#include <algorithm>

#include "gpu/devices.hpp"

namespace warpscope::ui {
namespace {

using namespace std::chrono_literals;

Settings settings_for(const Start& start) {
  Settings settings = start.options.remember ? load_settings() : Settings();
  settings.theme = start.theme.value_or(settings.theme);
  settings.window = start.size.value_or(settings.window);
  settings.zoom = start.scale.value_or(settings.zoom);
  return settings;
}

void set_icon(GLFWwindow* window) {
  constexpr int side = 64;
  constexpr int cell = side / 4;
  std::vector<ImU32> pixels;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) pixels.push_back(x % cell < 2 || y % cell < 2 ? 0 : logo_color(x / cell, y / cell));
  }
  const GLFWimage image{side, side, reinterpret_cast<unsigned char*>(pixels.data())};
  if (glfwGetPlatform() != GLFW_PLATFORM_WAYLAND) glfwSetWindowIcon(window, 1, &image);
}

App& app_of(GLFWwindow* window) { return *static_cast<App*>(glfwGetWindowUserPointer(window)); }

bool any_key_is_down() {
  for (int key = ImGuiKey_NamedKey_BEGIN; key < ImGuiKey_MouseLeft; ++key) {
    if (ImGui::GetKeyData(static_cast<ImGuiKey>(key))->Down) return true;
  }
  return false;
}

}  // namespace

App::App(Start start)
    : settings_(settings_for(start)),
      first_settings_(settings_),
      window_("Warpscope", settings_.window),
      gui_(settings_.theme, window_.scale() * settings_.zoom),
      session_(start.options, std::move(start.course), window_.share(), [this] { notice_news(); }),
      shell_(session_, settings_) {
  begin(session_, start);
  session_.update();
  if (!start.file.empty()) settings_.add_recent(lessons::real_path(start.file));
  listen();
}

App::~App() {
  ImGui_ImplGlfw_Shutdown();
  if (!session_.options().remember || settings_ == first_settings_) return;
  // What only the command line set is for this run alone.
  const Settings stored = load_settings();
  if (settings_.theme == first_settings_.theme) settings_.theme = stored.theme;
  if (settings_.zoom == first_settings_.zoom) settings_.zoom = stored.zoom;
  if (settings_.window == first_settings_.window) settings_.window = stored.window;
  session_.attempt([&] { save_settings(settings_); });
}

void App::listen() {
  GLFWwindow* handle = window_.handle();
  set_icon(handle);
  glfwSetWindowUserPointer(handle, this);
  glfwSetWindowRefreshCallback(handle, [](GLFWwindow* window) { app_of(window).wake(); });
  glfwSetWindowContentScaleCallback(handle, [](GLFWwindow* window, float, float) { app_of(window).wake(); });
  glfwSetWindowSizeCallback(handle, [](GLFWwindow* window, int width, int height) {
    App& app = app_of(window);
    app.settings_.window = {static_cast<int>(width / app.window_.scale()),
                            static_cast<int>(height / app.window_.scale())};
    app.wake();
  });
  glfwSetWindowCloseCallback(handle, [](GLFWwindow* window) {
    glfwSetWindowShouldClose(window, GLFW_FALSE);
    app_of(window).shell_.ask_to_close();
    app_of(window).wake();
  });
  glfwSetDropCallback(handle, [](GLFWwindow* window, int count, const char** paths) {
    if (count > 0) app_of(window).shell_.open(paths[0]);
    app_of(window).wake();
  });
  ImGui_ImplGlfw_InitForOpenGL(handle, true);
}

void App::wake() {
  gui_.forget_last_frame();
  notice_news();
}

void App::notice_news() {
  woken_ = true;
  glfwPostEmptyEvent();
}

bool App::pump() {
  const bool hidden = glfwGetWindowAttrib(window_.handle(), GLFW_ICONIFIED) == GLFW_TRUE;
  if (frames_owed_ > 0 && !hidden) {
    // Without a swap, nothing else paces an animation.
    drew_ ? glfwPollEvents() : glfwWaitEventsTimeout(0.004);
  } else {
    // The longer wait is for files that change on disk.
    glfwWaitEventsTimeout(session_.busy() || session_.playing || any_key_is_down() ? 0.016 : 0.1);
  }
  const bool woken = woken_.exchange(false);
  const bool news = session_.update();
  // Layout and tooltips settle a frame or two after their cause.
  if (woken || news || !ImGui::GetCurrentContext()->InputEventsQueue.empty()) frames_owed_ = 3;
  const bool shows_progress =
      (session_.busy_for() > 400ms || (session_.setup.view == View::timeline && session_.busy())) &&
      Clock::now() - last_frame_ > 100ms;
  if (hidden || (frames_owed_ == 0 && !shows_progress && !any_key_is_down())) return false;
  draw_frame();
  frames_owed_ = std::max(frames_owed_ - 1, shell_.is_animating() ? 1 : 0);
  return true;
}

void App::draw_frame() {
  const auto lay_out = [&] {
    gui_.restyle(settings_.theme, window_.scale() * settings_.zoom);
    ImGui_ImplGlfw_NewFrame();
    gui_.begin_frame();
    fill_display([&] { shell_.draw(); });
  };
  lay_out();
  // What this frame changed starts running at once. If the answer takes only a moment, it goes into this very frame.
  const auto before = session_.result();
  if (session_.update()) frames_owed_ = 3;
  if (session_.worker().wait_if_quick(6ms) && (session_.update(), session_.result() != before)) {
    ImGui::EndFrame();
    lay_out();
  }
  const bool wants_screenshot = shell_.take_screenshot_request();
  if (wants_screenshot) gui_.forget_last_frame();
  last_frame_ = Clock::now();
  if (std::string title = window_title(session_); title != title_) {
    title_ = std::move(title);
    glfwSetWindowTitle(window_.handle(), title_.c_str());
  }
  // A software renderer would take the cores from the compiler, for nothing.
  drew_ = gui_.end_frame_if_changed();
  if (!drew_) return;
  if (on_frame) on_frame();
  if (wants_screenshot) {
    session_.attempt([&] {
      const auto file = render::unused_path(std::filesystem::current_path(), "warpscope", "png");
      render::save_png(render::read_pixels(window_.framebuffer_size()), file);
      session_.notify("Saved " + file.string(), Tone::good);
    });
  }
  glfwSwapBuffers(window_.handle());
}

void run_window(Start start, const std::stop_token& stop) {
  // CUDA and OpenGL each take a moment to start.
  std::jthread survey;
  if (start.options.engine.engine != EngineChoice::cpu) survey = std::jthread([] { gpu::survey(); });
  App app(std::move(start));
  while (!app.is_closed() && !stop.stop_requested()) app.pump();
}

}  // namespace warpscope::ui
