#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpscope {

/// One compiler result on disk, named by a hash of everything that went into it. A damaged entry reads as missing and
/// a failure to write is ignored, so the cache can only save time. The oldest entries go when it passes 512 MiB.
class CacheEntry {
 public:
  explicit CacheEntry(const std::vector<std::string_view>& inputs);

  std::optional<std::vector<std::string>> load() const;
  void store(const std::vector<std::string>& parts) const;

 private:
  std::filesystem::path file_;
};

}  // namespace warpscope
