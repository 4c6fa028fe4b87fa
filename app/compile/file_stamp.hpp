#pragma once

#include <cstdint>
#include <filesystem>

namespace warpscope {

/// Enough about a file to tell cheaply that it has changed since it was read.
struct FileStamp {
  std::filesystem::path path;
  std::filesystem::file_time_type modified;
  std::uintmax_t bytes = 0;

  static FileStamp of(const std::filesystem::path& path) {
    std::error_code ignored;  // A missing file has a stamp too.
    return {path, std::filesystem::last_write_time(path, ignored), std::filesystem::file_size(path, ignored)};
  }
  bool is_current() const { return *this == of(path); }
  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

}  // namespace warpscope
