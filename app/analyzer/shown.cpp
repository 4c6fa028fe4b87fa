#include "analyzer/shown.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "analysis/values.hpp"
#include "analyzer/roles.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

/// The distance in elements between the rows that the logged block stored to, if it is one distance. Rows are seen
/// from the stores of neighbouring threads in x and y, or from one thread's stores in turn.
std::uint64_t width_from_stores(const Analysis& analysis) {
  const Buffer& buffer = analysis.launch.buffers[*analysis.shown];
  const BlockLog& log = analysis.profile.log;
  const std::uint64_t element_bytes = size_of(buffer.type);
  std::map<std::uint64_t, std::uint64_t> spans;
  for (const Step& step : log.steps) {
    if (step.access == Step::no_access) continue;
    const ptx::Access& access = *analysis.program->kernel.code[step.instruction].access;
    const LoggedAccess& logged = log.accesses[step.access];
    if (access.kind != ptx::Access::Kind::store || logged.space != ptx::Space::global) continue;
    for (std::uint32_t lanes = logged.mask & ~logged.faulted; lanes != 0; lanes &= lanes - 1) {
      const std::uint64_t offset = logged.addresses[std::countr_zero(lanes)] - ptx::buffer_address(*analysis.shown);
      if (offset < buffer.contents->size()) spans[offset] = offset + access.bytes;
    }
  }

  std::vector<std::uint64_t> row_starts;
  for (std::uint64_t end = 0; const auto& [begin, next_end] : spans) {
    if (row_starts.empty() || begin > end) row_starts.push_back(begin);
    end = std::max(end, next_end);
  }
  if (row_starts.size() < 2) return 0;
  const std::uint64_t distance = row_starts[1] - row_starts[0];
  const bool is_even =
      std::ranges::all_of(row_starts, [&](std::uint64_t at) { return (at - row_starts[0]) % distance == 0; });
  constexpr std::uint64_t narrowest = 8;  // Less is the gap between a struct's members.
  return is_even && distance % element_bytes == 0 && distance / element_bytes >= narrowest ? distance / element_bytes
                                                                                           : 0;
}

std::uint64_t width_from_arguments(const Analysis& analysis) {
  for (const auto& [name, value] : analysis.stated.arguments)
    if (const auto number = parse_integer(value); number && *number > 1 && role_of(name) == Role::width) return *number;
  return 0;
}

}  // namespace

std::optional<std::uint32_t> likely_output(const Launch& launch) {
  if (launch.buffers.empty()) return std::nullopt;
  const auto named = std::ranges::find_if(launch.buffers, sounds_like_output, &Buffer::name);
  return static_cast<std::uint32_t>(named != launch.buffers.end() ? named - launch.buffers.begin()
                                                                  : launch.buffers.size() - 1);
}

std::uint32_t most_written(const Profile& profile, std::uint32_t current) {
  const auto& bytes = profile.bytes_written;
  const auto most = std::ranges::max_element(bytes);
  return current >= bytes.size() || bytes[current] >= *most - *most / 8
             ? current
             : static_cast<std::uint32_t>(most - bytes.begin());
}

Dim3 shape_to_show(const Analysis& analysis) {
  const Launch& launch = analysis.launch;
  const Dim3 shape = launch.buffers[*analysis.shown].shape;
  if (shape.y > 1 || shape.z > 1) return shape;

  const std::uint64_t count = shape.x;
  const bool has_rows = launch.block.y > 1 || launch.grid.y > 1;
  const auto side = static_cast<std::uint64_t>(std::ceil(std::sqrt(static_cast<double>(count))));
  const std::uint64_t across = std::uint64_t{launch.grid.x} * launch.block.x;
  // In a flat launch, gaps between stores come from a grid-stride loop and would change with the grid.
  for (const std::uint64_t width :
       {has_rows ? width_from_stores(analysis) : 0, width_from_arguments(analysis),
        has_rows && side * side == count ? side : 0, has_rows && count % across == 0 ? across : 0})
    if (width > 1 && width < count)
      return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>((count + width - 1) / width)};
  // A power of two keeps warps and blocks in columns.
  const std::uint64_t width = std::min(count, std::max<std::uint64_t>(std::bit_ceil(side), warp_size));
  return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>((count + width - 1) / width)};
}

}  // namespace warpscope
