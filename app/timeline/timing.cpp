#include "timeline/timing.hpp"

#include <fmt/ranges.h>
#include "base/toml.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "timeline/text.hpp"

namespace warpscope::timeline {
namespace fs = std::filesystem;
namespace {

constexpr int format_version = 1;
constexpr double largest_value = 1e12;

using P = TimingProfile;
template <typename Owner, typename T>
using Key = std::pair<const char*, T Owner::*>;

constexpr auto limit_keys = std::to_array<Key<DeviceLimits, std::uint32_t>>(
    {{"sm_count", &DeviceLimits::sm_count},
     {"max_threads_per_sm", &DeviceLimits::max_threads_per_sm},
     {"max_blocks_per_sm", &DeviceLimits::max_blocks_per_sm},
     {"registers_per_sm", &DeviceLimits::registers_per_sm},
     {"shared_bytes_per_sm", &DeviceLimits::shared_bytes_per_sm},
     {"reserved_shared_bytes_per_block", &DeviceLimits::reserved_shared_bytes_per_block}});
constexpr auto number_keys = std::to_array<Key<P, double>>({{"duplex_share", &P::duplex_share},
                                                            {"device_gb_per_s", &P::device_gb_per_s},
                                                            {"sm_ghz", &P::sm_ghz},
                                                            {"issue_call_us", &P::issue_call_us},
                                                            {"event_call_us", &P::event_call_us},
                                                            {"sync_call_us", &P::sync_call_us},
                                                            {"submit_us", &P::submit_us},
                                                            {"kernel_gap_us", &P::kernel_gap_us},
                                                            {"copy_gap_us", &P::copy_gap_us},
                                                            {"callback_gap_us", &P::callback_gap_us},
                                                            {"empty_kernel_us", &P::empty_kernel_us},
                                                            {"graph_launch_us", &P::graph_launch_us},
                                                            {"graph_gap_us", &P::graph_gap_us}});
constexpr auto curve_keys = std::to_array<Key<P, CopyCurve>>({{"pinned_in", &P::pinned_in},
                                                              {"pinned_out", &P::pinned_out},
                                                              {"pageable_in", &P::pageable_in},
                                                              {"pageable_out", &P::pageable_out},
                                                              {"managed_in", &P::managed_in},
                                                              {"managed_out", &P::managed_out}});

std::vector<fs::path> profile_files() {
  std::vector<fs::path> files;
  for (const fs::path& folder : {user_timing_path("any").parent_path(), data_dir() / "assets/devices/timing"}) {
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing))
      if (entry.path().extension() == ".toml") files.push_back(entry.path());
  }
  return files;
}

TimingProfile read_profile(const fs::path& path) {
  const toml::table table = read_toml_file(path, 1 << 20);
  if (table["version"].value_or(0) != format_version)
    throw InputError("{} is not a timing profile of version {}", path.string(), format_version);
  const auto number = [&](const auto& node, const char* key, double most) {
    const double value = node.value_or(-1.0);
    if (!(value >= 0 && value <= most))
      throw InputError("{}: {} needs a number from 0 to {}", path.string(), key, most);
    return value;
  };

  TimingProfile profile{.id = path.stem(), .device = {.name = table["name"].value_or(path.stem().string())}};
  for (const auto& [key, member] : limit_keys) profile.device.*member = number(table[key], key, 1e9);
  for (const auto& [key, member] : number_keys) profile.*member = number(table[key], key, 1e6);
  for (const auto& [key, member] : curve_keys) {
    std::vector<CopyCurve::Point>& points = (profile.*member).points;
    for (std::size_t index = 0; table[key][index]; ++index) {
      const double smaller = points.empty() ? 0 : points.back().bytes;
      points.push_back({number(table[key][index][0], key, largest_value), number(table[key][index][1], key, 1e8)});
      if (points.back().bytes < smaller + 1) throw InputError("{}: the sizes in {} must rise", path.string(), key);
    }
    if (points.empty()) throw InputError("{}: {} needs a list of [bytes, microseconds]", path.string(), key);
  }
  if (profile.duplex_share < 0.01 || profile.duplex_share > 1 || profile.device_gb_per_s < 1 || profile.sm_ghz < 0.01)
    throw InputError("{}: duplex_share lies from 0.01 to 1, and the device's speeds are above 0", path.string());
  return profile;
}

}  // namespace

double CopyCurve::ns(std::uint64_t bytes) const {
  const auto size = static_cast<double>(bytes);
  const auto above = std::ranges::lower_bound(points, size, {}, &Point::bytes);
  if (above == points.begin()) return above->us * 1e3;
  const Point& below = *(above - 1);
  if (above == points.end()) return below.us * 1e3 * size / below.bytes;
  return (below.us + (above->us - below.us) * (size - below.bytes) / (above->bytes - below.bytes)) * 1e3;
}

const CopyCurve& TimingProfile::curve(OperationKind direction, HostMemory memory) const {
  const bool in = direction == OperationKind::copy_in;
  if (memory == HostMemory::pageable) return in ? pageable_in : pageable_out;
  if (memory == HostMemory::managed) return in ? managed_in : managed_out;
  return in ? pinned_in : pinned_out;
}

std::vector<std::string> timing_ids() {
  std::vector<std::string> ids;
  for (const fs::path& file : profile_files()) ids.push_back(file.stem());
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

TimingProfile load_timing(std::string_view id_or_path) {
  if (id_or_path.ends_with(".toml")) return read_profile(id_or_path);
  for (const fs::path& file : profile_files())
    if (file.stem() == id_or_path) return read_profile(file);
  throw InputError("there is no timing profile \"{}\", only {}; `warpscope calibrate` makes one for the GPU at hand",
                   id_or_path, fmt::join(timing_ids(), ", "));
}

std::optional<TimingProfile> timing_for(std::string_view device_name) {
  for (const fs::path& file : profile_files()) {
    try {
      if (TimingProfile profile = read_profile(file); profile.device.name == device_name) return profile;
    } catch (const InputError&) {
      continue;  // A damaged profile is reported when it is asked for by id.
    }
  }
  return std::nullopt;
}

fs::path user_timing_path(std::string_view id) { return config_dir() / "timing" / fmt::format("{}.toml", id); }

std::string to_toml(const TimingProfile& profile) {
  std::string text = fmt::format("version = {}\nname = {}\n\n", format_version, json_string(profile.device.name));
  for (const auto& [key, member] : limit_keys) text += fmt::format("{} = {}\n", key, profile.device.*member);
  text += '\n';
  for (const auto& [key, member] : number_keys) text += fmt::format("{} = {:.2f}\n", key, profile.*member);
  text += "\n# [bytes, microseconds] of a lone copy.\n";
  for (const auto& [key, member] : curve_keys) {
    std::vector<std::string> points;
    points.reserve((profile.*member).points.size());
    for (const auto& [bytes, us] : (profile.*member).points)
      points.push_back(fmt::format("[{:.0f}, {:.1f}]", bytes, us));
    text += fmt::format("{} = [{}]\n", key, fmt::join(points, ", "));
  }
  return text;
}

}  // namespace warpscope::timeline
