#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "ui/model/settings.hpp"
#include "ui/panels/details_panel.hpp"
#include "ui/panels/launch_panel.hpp"
#include "ui/panels/lesson_browser.hpp"
#include "ui/panels/lesson_panel.hpp"
#include "ui/panels/program_panel.hpp"
#include "ui/panels/source_panel.hpp"
#include "ui/panels/stage.hpp"
#include "ui/shell/file_dialog.hpp"

namespace warpscope::ui {

/// The whole interface: top bar, panels between splitters, dialogs and keys. It knows nothing of where it is drawn.
class Shell {
 public:
  Shell(Session& session, Settings& settings) : session_(session), settings_(settings) {}

  /// Fills the current ImGui window, which covers the display.
  void draw();

  /// A failure becomes a notice.
  void open(const std::filesystem::path& file);
  /// Closes, after asking if there are unsaved edits.
  void ask_to_close();
  bool is_closed() const { return closed_; }
  /// Whether the frame just drawn is to be saved; true once for each request.
  bool take_screenshot_request() { return std::exchange(wants_screenshot_, false); }
  /// Whether it will look different next frame with no input.
  bool is_animating() const { return panels_ && (panels_->stage.camera.is_moving() || panels_->lesson.is_playing()); }

  /// The current view alone, as PNG (the timeline also as SVG). Throws InputError.
  void save_figure(const std::filesystem::path& file, const PictureStyle& style);
  Stage& stage() { return panels().stage; }

 private:
  /// What is forgotten when something else is opened.
  struct Panels {
    explicit Panels(Session& session)
        : start(session.starts()),
          launch(session),
          lesson(session),
          stage(session),
          source(session),
          details(session),
          program(session) {}
    std::uint64_t start;
    LaunchPanel launch;
    LessonPanel lesson;
    Stage stage;
    SourcePanel source;
    DetailsPanel details;
    ProgramPanel program;
  };

  Panels& panels();
  void draw_controls();
  void draw_panels(Rect area);
  void draw_notice() const;

  void draw_top_bar(Rect bar);
  void draw_file_menu();
  void draw_view_menu();
  void handle_keys();
  void draw_dialogs();

  void open_or_throw(const std::filesystem::path& file);
  void ask_to_open();
  void ask_to_export();
  void save_source();
  void copy_command_line(const Result& result);
  void take_screenshot();

  Session& session_;
  Settings& settings_;
  std::optional<Panels> panels_;
  LessonBrowser browser_{session_};
  FileDialog files_;
  PictureStyle export_style_{.size = {1920, 1080}, .theme = Theme::light};
  const char* popup_to_open_ = nullptr;
  bool wants_screenshot_ = false;
  bool closed_ = false;
};

/// Which engine and path made the picture, and why when it is not the first choice: "H100 · interop".
std::string engine_status(Session& session);
std::string window_title(Session& session);

/// The icon's 4 by 4 threads. 0 stands for one that is not there.
ImU32 logo_color(int column, int row);

}  // namespace warpscope::ui
