#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/request.hpp"
#include "ui/kit/offscreen.hpp"

namespace warpscope::timeline {
struct Trace;
}

namespace warpscope::ui {

/// What makes the kernels of a trace more than boxes. Each is given the index of an operation.
struct LaunchLinks {
  /// What a click would do, for the tooltip.
  std::function<std::string(std::uint32_t)> invitation;
  std::function<void(std::uint32_t)> open;
};

/// The Timeline view, as the rest of the window sees it. Every call comes from the window's thread and returns at
/// once: reading, running and explaining happen on the panel's own worker.
class TimelinePanel {
 public:
  /// By the names of `--set NAME=VALUE`.
  using Parameters = std::map<std::string, std::string>;

  virtual ~TimelinePanel() = default;

  /// Shows an experiment: the defaults, changed by `parameters`. The `featured` controls come first and the others
  /// are folded away; with none, the usual ones do. Throws InputError for an unknown name or a bad value.
  virtual void show_experiment(const Parameters& parameters, const std::vector<std::string>& featured) = 0;
  /// The experiment as the user has left it, in the form that show_experiment takes.
  virtual Parameters parameters() const = 0;
  /// Shows a trace file instead.
  virtual void open_trace(const std::filesystem::path& file) = 0;
  /// Shows what a program did instead.
  virtual void show_recording(std::shared_ptr<const timeline::Trace> trace, LaunchLinks links) = 0;
  /// The kernel that the other views show, for an experiment that runs it. Called whenever it changes.
  virtual void offer_kernel(const SourceRequest& source, const LaunchRequest& launch) = 0;

  /// Starts work that is due and takes finished work. Called before each frame in which the Timeline is the view;
  /// no work starts before the first call. It uses no ImGui, so it can be polled until `busy` turns false.
  virtual void update() = 0;
  virtual bool busy() const = 0;
  /// Why the last experiment or file failed, if it did.
  virtual std::optional<std::string> error() const = 0;
  /// For the title bar: "H100 · measured".
  virtual std::string status() const = 0;
  /// Numbers from the result on show, for lessons' text and goals: "total_ms", "operations", "pageable_memory_ms".
  virtual std::map<std::string, double> facts() const = 0;

  /// Each fills the current ImGui window: the top of the left column (about 280 wide, scrolling), the large panel
  /// (with headline and legend), and the whole strip below it (about 950 by 210, scrolling).
  virtual void draw_controls() = 0;
  virtual void draw_picture() = 0;
  virtual void draw_details() = 0;

  /// Saves the clean figure, as PNG or SVG by the extension. Throws InputError.
  virtual void save_figure(const std::filesystem::path& file, const PictureStyle& style) = 0;
};

/// Defined in ui/timeline. `wake` may be called from any thread, to have the window draw again.
std::unique_ptr<TimelinePanel> make_timeline_panel(std::function<void()> wake);

}  // namespace warpscope::ui
