#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace warpscope {

/// The bytes of a regular file. Throws InputError if it cannot be read or is larger than `limit_bytes`.
std::string read_file(const std::filesystem::path& path, std::uint64_t limit_bytes);

/// Replaces the file in one step, keeping its permissions and any link to it. On failure it throws InputError and
/// the old file is whole. Only what can be made again should skip the wait for the disk.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes, bool wait_for_disk = true);

/// The same for contents too large to hold: `produce` hands them to its argument piece by piece.
using ByteSink = std::function<void(std::string_view)>;
void write_file_atomically(const std::filesystem::path& path, const std::function<void(const ByteSink&)>& produce,
                           bool wait_for_disk = true);

/// A new private folder, removed with its contents on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file in it, without waiting for the disk, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

}  // namespace warpscope
