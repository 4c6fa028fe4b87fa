#pragma once

#include <imgui.h>

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "ui/kit/theme.hpp"

struct ImPlotContext;

namespace warpscope::ui {

struct Rect {
  ImVec2 min;
  ImVec2 max;

  ImVec2 size() const { return max - min; }
  ImVec2 center() const { return (min + max) * 0.5F; }
  bool contains(ImVec2 point) const {
    return point.x >= min.x && point.y >= min.y && point.x < max.x && point.y < max.y;
  }
};

enum class Face : std::uint8_t { regular, bold, mono };

/// Owns an ImGui context with our fonts and style. It is current from construction to destruction, after which the
/// one before it is current again. It needs no OpenGL until `render` is to be used.
class Gui {
 public:
  enum class Output : std::uint8_t { opengl, none };

  Gui(Theme theme, float scale, Output output = Output::opengl);
  Gui(const Gui&) = delete;
  Gui& operator=(const Gui&) = delete;
  ~Gui();

  static Gui& current();

  /// Takes effect with the next frame.
  void restyle(Theme theme, float scale);
  Theme theme() const { return theme_; }
  float scale() const { return scale_; }
  bool has_opengl() const { return output_ == Output::opengl; }

  /// The caller has set ImGuiIO::DisplaySize and DeltaTime. `end_frame` draws into the bound framebuffer.
  void begin_frame();
  void end_frame();
  /// In place of `end_frame`: draws nothing where the frame would look like the last, and says whether it drew.
  bool end_frame_if_changed();
  /// The next frame counts as changed: a texture in it has new contents, or the last one is no longer on screen.
  void forget_last_frame() { last_frame_.clear(); }

  /// Has the next frame load system fonts for any characters of `text` that ours lack.
  void cover(std::string_view text);

  /// Where a named control was drawn in the last frame: for tests and benchmarks that aim input at it.
  void mark(std::string_view name, Rect rect) { marks_.insert_or_assign(std::string(name), rect); }
  const std::map<std::string, Rect>& marks() const { return marks_; }
  /// Likewise, what a named piece of text said.
  void mark_words(std::string_view name, std::string_view words) { words_.insert_or_assign(std::string(name), words); }
  const std::map<std::string, std::string>& words() const { return words_; }

 private:
  void load_system_fonts();
  void draw();

  ImGuiContext* outer_ = ImGui::GetCurrentContext();
  ImPlotContext* outer_plot_ = nullptr;
  Output output_;
  Theme theme_;
  float scale_;
  std::optional<std::pair<Theme, float>> next_style_;
  std::set<char32_t> wanted_;
  std::set<char32_t> searched_;
  std::deque<std::string> font_files_;
  std::string last_frame_;
  std::map<std::string, Rect> marks_;
  std::map<std::string, std::string> words_;
};

/// The current theme's colours.
const Palette& colors();
/// A length designed at 100% scale, in pixels.
float px(float length);

/// Uses a face until it is destroyed. `size` is at 100% scale; 0 keeps the size.
class ScopedFont {
 public:
  explicit ScopedFont(Face face, float size = 0);
  ScopedFont(const ScopedFont&) = delete;
  ScopedFont& operator=(const ScopedFont&) = delete;
  ~ScopedFont();
};

inline constexpr float small_text = 13;

}  // namespace warpscope::ui
