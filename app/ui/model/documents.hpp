#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/encoding.hpp"
#include "compile/file_stamp.hpp"

namespace warpscope::ui {

/// Source files as they are on disk, and the user's unsaved edits to them, which live in SourceRequest::edits.
class Documents {
 public:
  using Edits = std::map<std::filesystem::path, std::string>;

  /// The edited text, else the file's; empty for a file that cannot be read.
  const std::string& text(const std::filesystem::path& file, const Edits& edits);
  void edit(const std::filesystem::path& file, std::string text, Edits& edits);

  /// Reads again what has changed on disk; returns whether anything had.
  bool refresh(const Edits& edits);
  /// Whether saving would replace text that the edits were not made from.
  bool is_contested(const std::filesystem::path& file) { return load(file).contested; }
  void set_contested(const std::filesystem::path& file, bool contested) { load(file).contested = contested; }

  /// Writes the edited text, in the encoding and with the line ends that the file had, and drops the edit. Returns
  /// false where that encoding lacks a letter, and the file is now UTF-8. Throws InputError, also for a contested or
  /// unreadable file.
  bool save(const std::filesystem::path& file, Edits& edits);

  /// Lessons and other files that came with the app are never written.
  static bool is_shipped(const std::filesystem::path& file);

 private:
  struct OnDisk {
    FileStamp stamp;
    std::string text;
    TextFormat format;
    bool contested = false;
    /// It is there, and holds something other than `text`.
    bool unreadable = false;
  };
  OnDisk& load(const std::filesystem::path& file);

  std::map<std::filesystem::path, OnDisk> files_;
};

}  // namespace warpscope::ui
