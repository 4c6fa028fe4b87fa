#pragma once

#include <magic_enum/magic_enum.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "analysis/profile.hpp"

/// The names that reports use.
namespace warpscope {

/// FindingKind::out_of_bounds is "out-of-bounds".
template <typename Enum>
std::string dashed_name(Enum value) {
  std::string name(magic_enum::enum_name(value));
  std::ranges::replace(name, '_', '-');
  return name;
}

inline constexpr auto count_names = std::to_array<std::pair<std::string_view, std::uint64_t Counts::*>>({
    {"branches", &Counts::branches},
    {"divergent_branches", &Counts::divergent_branches},
    {"shared_load_requests", &Counts::shared_load_requests},
    {"shared_store_requests", &Counts::shared_store_requests},
    {"shared_wavefronts", &Counts::shared_wavefronts},
    {"shared_ideal_wavefronts", &Counts::shared_ideal_wavefronts},
    {"global_load_requests", &Counts::global_load_requests},
    {"global_load_sectors", &Counts::global_load_sectors},
    {"global_store_requests", &Counts::global_store_requests},
    {"global_store_sectors", &Counts::global_store_sectors},
    {"global_lane_bytes", &Counts::global_lane_bytes},
    {"atomic_requests", &Counts::atomic_requests},
    {"atomic_passes", &Counts::atomic_passes},
    {"local_requests", &Counts::local_requests},
    {"constant_requests", &Counts::constant_requests},
    {"constant_passes", &Counts::constant_passes},
    {"instructions", &Counts::instructions},
    {"lane_instructions", &Counts::lane_instructions},
});

}  // namespace warpscope
