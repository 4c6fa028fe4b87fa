#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace warpscope::ui {

/// A modal list of a folder, and a line to type a path in. It asks before it replaces a file.
class FileDialog {
 public:
  /// It may throw InputError; the dialog then stays open and shows the message.
  using Action = std::function<void(const std::filesystem::path&)>;

  void ask_to_open(const std::filesystem::path& folder, Action action);
  /// `options` draws more controls above the buttons.
  void ask_to_save(std::string title, const std::filesystem::path& suggestion, Action action,
                   std::function<void()> options = {});
  void draw();

 private:
  struct Entry {
    bool is_file = false;
    std::string name;
  };

  void enter(const std::filesystem::path& folder);
  void accept();

  std::string title_;
  bool saving_ = false;
  bool opening_popup_ = false;
  Action action_;
  std::function<void()> options_;
  std::filesystem::path folder_;
  std::vector<Entry> entries_;
  std::string name_;
  std::string problem_;
};

/// Starts a centred modal window with a title, `width` wide at 100% scale. Where it returns true, call EndPopup.
bool begin_dialog(const char* id, std::string_view title, float width);

}  // namespace warpscope::ui
