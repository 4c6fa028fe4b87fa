#include "record/migrations.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <deque>

#include "timeline/text.hpp"

namespace warpscope::record {
namespace {

using recorder::Migration;
using recorder::Prefetch;

/// The driver takes about this long over the next batch of faults.
constexpr std::int64_t fault_gap_ns = 250'000;
/// Prefetches of pages that are in place move nothing and so never end. This bounds the search through them.
constexpr std::size_t max_open_prefetches = 1024;

void extend(Movement& movement, const Migration& migration) {
  if (movement.bytes == 0) movement = {{migration.start_ns, migration.end_ns}, 0, migration.to_device != 0};
  movement.end_ns = std::max(movement.end_ns, migration.end_ns);
  movement.bytes += migration.bytes;
}

bool overlaps(const Prefetch& prefetch, const Migration& migration) {
  return migration.address < prefetch.address + prefetch.bytes &&
         prefetch.address < migration.address + migration.bytes;
}

}  // namespace

Movements group_migrations(std::vector<Prefetch> prefetches, std::vector<Migration> migrations) {
  std::ranges::stable_sort(prefetches, {}, &Prefetch::issued_ns);
  std::ranges::sort(migrations, {}, &Migration::start_ns);
  Movements result;
  std::vector<Movement> moved(prefetches.size());
  std::deque<std::size_t> open;
  std::size_t issued = 0;
  for (const Migration& migration : migrations) {
    for (; issued < prefetches.size() && prefetches[issued].issued_ns <= migration.end_ns; ++issued) {
      open.push_back(issued);
      if (open.size() > max_open_prefetches) open.pop_front();
    }
    const auto asked = [&](std::size_t index) {
      return migration.requested != 0 && prefetches[index].to_device == migration.to_device &&
             overlaps(prefetches[index], migration);
    };
    const auto found = std::ranges::find_if(open, asked);
    const std::size_t owner = found != open.end() ? *found : issued;
    if (owner < issued) {
      extend(moved[owner], migration);
    } else {
      std::vector<Movement>& faults = result.faults;
      if (faults.empty() || faults.back().to_device != (migration.to_device != 0) ||
          migration.start_ns > faults.back().end_ns + fault_gap_ns)
        faults.emplace_back();
      extend(faults.back(), migration);
    }
    // Once pages go the other way, earlier prefetches of them are over.
    std::erase_if(open, [&](std::size_t index) {
      const Prefetch& prefetch = prefetches[index];
      return moved[index].bytes >= prefetch.bytes ||
             (index < owner && prefetch.to_device != migration.to_device && overlaps(prefetch, migration));
    });
  }
  for (std::size_t index = 0; index < prefetches.size(); ++index)
    if (moved[index].bytes > 0) result.prefetches.emplace_back(prefetches[index], moved[index]);
  return result;
}

std::string label(const Movement& movement) {
  return fmt::format("{} to the {}", timeline::format_bytes(movement.bytes), movement.to_device ? "GPU" : "host");
}

std::string describe_faults(const std::vector<Movement>& faults) {
  std::vector<std::string> parts;
  for (const bool to_device : {true, false}) {
    Movement sum{.to_device = to_device};
    for (const Movement& fault : faults) {
      if (fault.to_device != to_device) continue;
      sum.bytes += fault.bytes;
      sum.end_ns += fault.duration_ns();
    }
    if (sum.bytes > 0)
      parts.push_back(fmt::format("{} in {}", label(sum), timeline::format_time(static_cast<double>(sum.end_ns))));
  }
  return fmt::format(
      "Page faults on managed memory moved {}, while the code that touched it waited. cudaMemPrefetchAsync moves it "
      "in large pieces beforehand.",
      fmt::join(parts, " and "));
}

}  // namespace warpscope::record
