#include "ui/model/settings.hpp"

#include <magic_enum/magic_enum.hpp>
#include <sstream>
#include "base/toml.hpp"

#include "base/files.hpp"
#include "base/paths.hpp"

namespace warpscope::ui {
namespace {

std::filesystem::path settings_file() { return config_dir() / "settings.toml"; }

}  // namespace

void Settings::add_recent(const std::filesystem::path& file) {
  constexpr std::size_t most = 8;
  std::erase(recent_files, file);
  recent_files.insert(recent_files.begin(), file);
  if (recent_files.size() > most) recent_files.pop_back();
}

Settings load_settings() {
  Settings settings;
  toml::table root;
  try {
    root = read_toml_file(settings_file(), 1 << 20);
  } catch (const std::runtime_error&) {
    return settings;
  }
  const auto read = [&]<typename Number>(const char* key, Number& value, double low, double high) {
    const double found = root[key].value_or(-1.0);
    if (found >= low && found <= high) value = static_cast<Number>(found);
  };
  settings.theme = magic_enum::enum_cast<Theme>(root["theme"].value_or(std::string_view())).value_or(settings.theme);
  read("zoom", settings.zoom, 0.75, 3);
  read("width", settings.window.width, 800, 8192);
  read("height", settings.window.height, 500, 8192);
  read("column_width", settings.column_width, 200, 800);
  read("lower_share", settings.lower_share, 0.05, 0.9);
  read("source_share", settings.source_share, 0.1, 0.9);
  read("program_lower_share", settings.program_lower_share, 0.05, 0.9);
  read("program_source_share", settings.program_source_share, 0.1, 0.9);
  if (const toml::array* recent = root["recent_files"].as_array()) {
    for (std::size_t i = recent->size(); i-- > 0;) {
      if (const auto name = (*recent)[i].value<std::string>()) settings.add_recent(*name);
    }
  }
  return settings;
}

void save_settings(const Settings& settings) {
  toml::array recent;
  for (const auto& file : settings.recent_files) recent.push_back(file.string());
  std::ostringstream text;
  text << toml::table{{"version", 1},
                      {"theme", magic_enum::enum_name(settings.theme)},
                      {"zoom", settings.zoom},
                      {"width", settings.window.width},
                      {"height", settings.window.height},
                      {"column_width", settings.column_width},
                      {"lower_share", settings.lower_share},
                      {"source_share", settings.source_share},
                      {"program_lower_share", settings.program_lower_share},
                      {"program_source_share", settings.program_source_share},
                      {"recent_files", recent}}
       << '\n';
  std::error_code reported_below;
  create_directories(config_dir(), reported_below);
  write_file_atomically(settings_file(), text.str());
}

}  // namespace warpscope::ui
