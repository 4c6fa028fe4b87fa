#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>

#include "lessons/opening.hpp"
#include "ui/kit/offscreen.hpp"
#include "ui/model/session.hpp"

/// The two ways to run the interface.
namespace warpscope::ui {

struct Start {
  SessionOptions options;
  lessons::Course course;
  lessons::Opening opening;
  /// Run first, and pinned beside the opening.
  std::optional<lessons::Setup> pinned;
  /// Presses Run.
  bool runs_program = false;
  /// For the list of recent files.
  std::filesystem::path file;
  /// These override the user's settings.
  std::optional<Theme> theme;
  std::optional<render::Size> size;
  std::optional<float> scale;
};

/// Starts a session from `start`. With something to pin, it waits for that. Throws InputError.
void begin(Session& session, Start& start, const std::stop_token& stop = {});

/// Runs the window until it is closed or `stop` is triggered. Throws InputError.
void run_window(Start start, const std::stop_token& stop);

struct Shot {
  std::filesystem::path file;
  /// The view alone, without the window's controls.
  bool figure = false;
  /// The launch to open once the program has run, counted from 1; 0 for none.
  std::uint32_t launch = 0;
};

/// Runs to the end with no display and saves what the window would show. Returns whether the kernel has an error
/// finding. Throws InputError for whatever the window would show as a failure.
bool save_screenshot(Start start, const Shot& shot, const std::stop_token& stop);

}  // namespace warpscope::ui
