#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "render/window.hpp"
#include "ui/shell/shell.hpp"
#include "ui/shell/start.hpp"

namespace warpscope::ui {

/// The Shell in a desktop window. It draws only when something has happened, so an idle window costs nothing.
class App {
 public:
  /// Throws InputError.
  explicit App(Start start);
  App(const App&) = delete;
  App& operator=(const App&) = delete;
  ~App();

  /// Waits briefly for input or news, and lays out a frame if there is reason to. Returns whether it did.
  /// A frame that looks like the last is not drawn.
  bool pump();
  bool owes_frames() const { return frames_owed_ > 0; }
  bool is_closed() const { return shell_.is_closed(); }
  /// Has the next `pump` draw, even what is on screen already.
  void wake();

  /// Called with each finished frame in the back buffer, before it is shown.
  std::function<void()> on_frame;

  Session& session() { return session_; }
  Shell& shell() { return shell_; }
  render::Window& window() { return window_; }

 private:
  /// Has the next `pump` lay out a frame. Any thread may call it.
  void notice_news();
  void listen();
  void draw_frame();

  Settings settings_;
  Settings first_settings_;
  render::Window window_;
  Gui gui_;
  std::atomic<bool> woken_ = true;
  Session session_;
  Shell shell_;
  std::string title_;
  int frames_owed_ = 0;
  bool drew_ = true;
  Clock::time_point last_frame_;
};

}  // namespace warpscope::ui
