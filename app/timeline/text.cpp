#include "timeline/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <span>

namespace warpscope::timeline {
namespace {

std::string with_unit(double value, double step, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; std::abs(value) >= step - 0.5 && unit + 1 < units.size(); ++unit) value /= step;
  if (std::abs(value) >= 99.95) return fmt::format("{:.0f} {}", value, units[unit]);
  return fmt::format("{:.3g} {}", value, units[unit]);
}

}  // namespace

std::string format_time(double ns) { return with_unit(std::round(ns), 1000, std::array{"ns", "µs", "ms", "s"}); }

std::string format_bytes(std::uint64_t bytes) {
  return with_unit(static_cast<double>(bytes), 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string_view short_name(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  std::size_t first = 0;
  std::size_t at = 0;
  while (at < name.size() && name[at] != '<') {
    if (name.substr(at).starts_with(anonymous)) {
      at += anonymous.size();
      continue;
    }
    if (name[at] == '(') break;
    if (name[at] == ':' || (at == 4 && name.starts_with("void "))) first = at + 1;
    ++at;
  }
  return at > first ? name.substr(first, at - first) : name;
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
  return nlohmann::json::parse(json_string(text)).get<std::string>();
}

}  // namespace warpscope::timeline
