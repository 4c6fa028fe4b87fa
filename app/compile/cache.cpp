#include "compile/cache.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "compile/file_stamp.hpp"
#include "compile/toolkit.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

/// Raise it when the same inputs would be compiled or stored differently.
constexpr std::string_view format_version = "2";
constexpr std::uint64_t limit_bytes = std::uint64_t{512} << 20;
constexpr std::size_t hash_length = 32;

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

void append_part(std::string& bytes, std::string_view part) {
  const std::uint64_t size = part.size();
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(part);
}

void remove_oldest(const fs::path& folder) {
  std::vector<FileStamp> files;
  for (const auto& entry : fs::directory_iterator(folder)) files.push_back(FileStamp::of(entry.path()));
  std::ranges::sort(files, std::greater(), &FileStamp::modified);
  std::uint64_t kept = 0;
  for (const FileStamp& file : files)
    if (kept += std::min<std::uint64_t>(file.bytes, limit_bytes / 8); kept > limit_bytes) fs::remove(file.path);
}

}  // namespace

CacheEntry::CacheEntry(const std::vector<std::string_view>& inputs) {
  std::string key = toolkit().identity;
  append_part(key, format_version);
  for (const std::string_view input : inputs) append_part(key, input);
  file_ = cache_dir() / "compiled" / hash_of(key);
}

std::optional<std::vector<std::string>> CacheEntry::load() const {
  std::string bytes;
  try {
    bytes = read_file(file_, limit_bytes);
  } catch (const InputError&) {
    return std::nullopt;
  }
  std::string_view rest = std::string_view(bytes).substr(std::min(hash_length, bytes.size()));
  if (!bytes.starts_with(hash_of(rest))) return std::nullopt;

  std::vector<std::string> parts;
  for (std::uint64_t size = 0; rest.size() >= sizeof size; rest.remove_prefix(sizeof size + parts.back().size())) {
    std::memcpy(&size, rest.data(), sizeof size);
    parts.emplace_back(rest.substr(sizeof size, size));
  }
  std::error_code ignored;
  fs::last_write_time(file_, fs::file_time_type::clock::now(), ignored);
  return parts;
}

void CacheEntry::store(const std::vector<std::string>& parts) const {
  std::string bytes;
  for (const std::string& part : parts) append_part(bytes, part);
  try {
    fs::create_directories(file_.parent_path());
    write_file_atomically(file_, hash_of(bytes) + bytes, /*wait_for_disk=*/false);
    // Looking through the folder is slow, so only one entry in 16 does.
    if (file_.native().back() == '0') remove_oldest(file_.parent_path());
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace warpscope
