#pragma once

#include <filesystem>
#include <vector>

#include "render/image.hpp"
#include "ui/kit/theme.hpp"

namespace warpscope::ui {

/// What the window remembers between runs. Lengths are at 100% scale.
struct Settings {
  Theme theme = Theme::dark;
  /// On top of the monitor's own scale.
  float zoom = 1;
  render::Size window{1440, 840};
  float column_width = 290;
  /// The shares of the height that the lower panels take, and of their width that the source takes.
  float lower_share = 0.34F;
  float source_share = 0.62F;
  /// The same while a program is on show, whose output needs more room and whose timeline less.
  float program_lower_share = 0.48F;
  float program_source_share = 0.5F;
  /// Newest first.
  std::vector<std::filesystem::path> recent_files;

  void add_recent(const std::filesystem::path& file);
  friend bool operator==(const Settings&, const Settings&) = default;
};

/// Whatever is missing, damaged or out of range gets its default.
Settings load_settings();
/// Throws InputError.
void save_settings(const Settings& settings);

}  // namespace warpscope::ui
