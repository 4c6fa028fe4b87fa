#include "analysis/device_profiles.hpp"

#include <fmt/ranges.h>
#include "base/toml.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view default_id = "h100";

DeviceProfile read_profile(const fs::path& file) {
  const toml::table table = read_toml_file(file, 1 << 20);
  const auto number = [&](const std::string& key) {
    const auto value = table.at_path(key).value<std::uint32_t>();
    if (!value) throw InputError("{} needs a number for {}", file.string(), key);
    return *value;
  };
  const auto size = [&](const std::string& key) {
    return Dim3{number(key + "[0]"), number(key + "[1]"), number(key + "[2]")};
  };
  if (number("version") != 1) throw InputError("{} is for another version of Warpscope", file.string());
  return {.id = file.stem(),
          .limits = {.name = table["name"].value_or(file.stem().string()),
                     .architecture = number("architecture"),
                     .sm_count = number("sm_count"),
                     .max_threads_per_block = number("max_threads_per_block"),
                     .max_block = size("max_block"),
                     .max_grid = size("max_grid"),
                     .max_shared_bytes_per_block = number("max_shared_bytes_per_block"),
                     .max_registers_per_block = number("max_registers_per_block"),
                     .max_threads_per_sm = number("max_threads_per_sm"),
                     .max_blocks_per_sm = number("max_blocks_per_sm"),
                     .registers_per_sm = number("registers_per_sm"),
                     .shared_bytes_per_sm = number("shared_bytes_per_sm"),
                     .reserved_shared_bytes_per_block = number("reserved_shared_bytes_per_block")},
          .hardware = {.memory_bytes = std::uint64_t{number("memory_mib")} << 20,
                       .l2_bytes = number("l2_kib") << 10,
                       .bus_bits = number("bus_bits"),
                       .sm_khz = number("sm_mhz") * 1000,
                       .memory_khz = number("memory_mhz") * 1000,
                       .single_to_double_ratio = number("single_to_double_ratio")},
          .provenance = table["provenance"].value_or("")};
}

}  // namespace

const std::vector<DeviceProfile>& device_profiles() {
  static const std::vector<DeviceProfile> profiles = [] {
    std::vector<DeviceProfile> found;
    for (const auto& entry : fs::directory_iterator(data_dir() / "assets" / "devices"))
      if (entry.path().extension() == ".toml") found.push_back(read_profile(entry.path()));
    std::ranges::sort(found, {}, [](const DeviceProfile& p) { return std::pair(p.limits.architecture, p.id); });
    return found;
  }();
  return profiles;
}

const DeviceProfile& device_profile(std::string_view id) {
  const auto& profiles = device_profiles();
  const auto found = std::ranges::find(profiles, id.empty() ? default_id : id, &DeviceProfile::id);
  if (found != profiles.end()) return *found;
  throw InputError("there is no device profile '{}'; choose one of {}", id,
                   fmt::join(profiles | std::views::transform(&DeviceProfile::id), ", "));
}

}  // namespace warpscope
