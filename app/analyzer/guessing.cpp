#include "analyzer/guessing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analysis/launch_tree.hpp"
#include "analysis/values.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

/// What trying other guesses may cost, in runs and in warp instructions.
constexpr int max_trials = 60;
constexpr std::uint64_t max_trial_instructions = 100'000'000;

/// The faults that a launch of the wrong shape can cause in a correct kernel.
bool may_come_from_shape(const Finding& finding) {
  return finding.kind == FindingKind::out_of_bounds || finding.kind == FindingKind::uninitialized_read ||
         finding.kind == FindingKind::assert;
}

class Search {
 public:
  Search(const Defaults& defaults, Analysis& analysis, const std::function<void()>& run)
      : defaults_(defaults), analysis_(analysis), run_(run) {}

  void settle() {
    std::vector<Dim3> blocks = defaults_.blocks();
    std::erase_if(blocks, [&](const Dim3& block) {
      const BlockNeeds needs{static_cast<std::uint32_t>(block.count()), analysis_.program->machine.registers};
      return occupancy(analysis_.device, needs).by_registers == 0;
    });
    if (blocks.empty()) blocks = defaults_.blocks();  // The run says why it cannot be launched.

    std::optional<LaunchRequest> likeliest;
    for (const Dim3& block : blocks) {
      if (!can_afford()) break;
      LaunchRequest stated = defaults_.complete(block);
      if (is_clean(stated)) return;
      LaunchRequest grown = stated;
      bool has_grown = defaults_.grow(grown, analysis_.launch, analysis_.profile);
      if (fewer_blocks_do_it_all(stated)) return;
      for (; has_grown && can_afford(); has_grown = defaults_.grow(grown, analysis_.launch, analysis_.profile))
        if (stated = grown; is_clean(stated)) return;
      if (!likeliest) likeliest = stated;
    }
    if (analysis_.stated != *likeliest) is_clean(*likeliest);
  }

 private:
  bool can_afford() const { return trials_ < max_trials && instructions_ < max_trial_instructions; }

  bool is_clean(const LaunchRequest& stated) {
    analysis_.stated = stated;
    run_();
    ++trials_;
    const Profile& profile = analysis_.profile;
    instructions_ += (profile.tree ? profile.tree->totals : profile.totals()).instructions;
    return std::ranges::none_of(analysis_.profile.findings, may_come_from_shape);
  }

  /// Where each thread does several elements, a grid with a thread for each runs past the end. A smaller one is right
  /// only if it still writes the whole of a buffer that was overrun; otherwise it would merely hide a missing guard.
  bool fewer_blocks_do_it_all(LaunchRequest stated) {
    std::set<std::uint64_t> overrun;
    for (const Finding& finding : analysis_.profile.findings) {
      const std::uint64_t buffer = ptx::region_of(finding.address) - ptx::first_buffer_region;
      if (buffer < analysis_.launch.buffers.size() && analysis_.profile.bytes_written[buffer] > 0)
        overrun.insert(buffer);
    }
    if (overrun.empty() || std::ranges::count(analysis_.defaulted, "grid") == 0) return false;
    for (int halvings = 0; halvings < 4 && stated.grid->x % 2 == 0 && can_afford(); ++halvings) {
      stated.grid = Dim3{stated.grid->x / 2, (stated.grid->y + 1) / 2, stated.grid->z};
      if (!is_clean(stated)) continue;
      return std::ranges::any_of(overrun, [&](std::uint64_t buffer) {
        return analysis_.profile.bytes_written[buffer] == analysis_.launch.buffers[buffer].contents->size();
      });
    }
    return false;
  }

  const Defaults& defaults_;
  Analysis& analysis_;
  const std::function<void()>& run_;
  int trials_ = 0;
  std::uint64_t instructions_ = 0;
};

}  // namespace

void run_with_guesses(const Defaults& defaults, Analysis& analysis, const std::function<void()>& run) {
  Search(defaults, analysis, run).settle();
}

void mention_guesses(const Defaults& defaults, Analysis& analysis) {
  const LaunchRequest first_guess = defaults.complete(analysis.launch.block);
  std::vector<std::string> guessed = analysis.defaulted;
  for (const Buffer& buffer : analysis.launch.buffers) {
    std::erase(guessed, buffer.name);
    const std::string& first = first_guess.arguments.at(buffer.name);
    if (first != analysis.stated.arguments.at(buffer.name))
      analysis.profile.notes.push_back(
          fmt::format("The kernel went past the {} elements first guessed for {}, so it was given {}. State its true "
                      "size to have its bounds checked.",
                      parse_array(first).shape.x, buffer.name, buffer.shape.x));
  }
  for (Finding& finding : analysis.profile.findings)
    if (!guessed.empty() && may_come_from_shape(finding))
      finding.message +=
          fmt::format(" It may come from what was guessed for this launch: {}.", fmt::join(guessed, ", "));
}

}  // namespace warpscope
