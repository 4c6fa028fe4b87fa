#include "ui/model/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "analysis/line_counts.hpp"
#include "lessons/formula.hpp"

namespace warpscope::ui {
namespace {

void note_cost(const MachineRequest& request, StepNote& note) {
  if (request.mask == 0 || request.space == ptx::Space::stack) return;
  note.space = request.space;
  std::size_t cost = 1;
  std::size_t ideal = 1;
  if (request.space == ptx::Space::shared) {
    const BankCost banks = bank_cost(request);
    cost = banks.passes.size();
    ideal = banks.ideal;
  } else if (request.space != ptx::Space::local) {
    cost = units_touched(request, request.bytes).size();
    if (request.space == ptx::Space::global) {
      ideal = (cost * request.bytes + sector_bytes - 1) / sector_bytes;
      cost = units_touched(request, sector_bytes).size();
    }
  }
  note.cost = static_cast<std::uint8_t>(cost);
  note.ideal = static_cast<std::uint8_t>(ideal);
}

/// The log does not say which way a lane went, but the next instruction that it ran does.
void note_branches(const Result& result, const std::vector<std::uint32_t>& steps, std::vector<StepNote>& notes) {
  constexpr std::uint32_t nothing = ~0U;
  std::array<std::uint32_t, warp_size> next{};
  next.fill(nothing);
  for (const std::uint32_t index : steps | std::views::reverse) {
    const Step& step = result.log().steps[index];
    if (ptx::is_conditional_branch(result.instruction_at(index))) {
      std::uint32_t stayed = 0;
      for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
        if (!has_lane(step.mask, lane) || next[lane] == nothing) continue;
        (next[lane] == step.instruction + 1 ? stayed : notes[index].jumped) |= 1U << lane;
      }
      notes[index].splits = stayed != 0 && notes[index].jumped != 0;
    }
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      next[lane] = has_lane(step.mask, lane) ? step.instruction : next[lane];
    }
  }
}

/// How much a step has to say in a view.
int interest(const Result& result, std::uint32_t step, View view) {
  const StepNote& note = result.notes[step];
  if (view == View::banks || view == View::memory) {
    return 2 * (note.cost - note.ideal) + (note.space == ptx::Space::global ? 1 : 0);
  }
  if (view == View::divergence) return note.splits ? 1 : 0;
  const bool stores =
      note.space == ptx::Space::global && result.instruction_at(step).access->kind != ptx::Access::Kind::load;
  return stores ? 1 : 0;
}

}  // namespace

void Result::derive() {
  totals = profile().totals();
  lines = counts_by_line(*analysis.program, profile());
  facts = lessons::facts_of(analysis);
  if (picture && !job.count_reads) {
    facts["elements"] = static_cast<double>(picture->summary.elements);
    facts["unwritten"] = static_cast<double>(picture->summary.untouched);
    facts["lowest"] = picture->summary.lowest;
    facts["highest"] = picture->summary.highest;
    facts["overwritten"] = static_cast<double>(picture->summary.touched_again);
  }
  for (const auto& [name, value] : analysis.stated.arguments) {
    if (const auto number = lessons::as_number(value)) facts.emplace(name, *number);
  }

  notes.assign(log().steps.size(), {});
  warp_steps.assign(launch().warps_per_block(), {});
  for (std::uint32_t step = 0; step < notes.size(); ++step) {
    warp_steps[log().steps[step].warp].push_back(step);
    if (access_at(step) != nullptr) note_cost(request_at(step), notes[step]);
  }
  for (const auto& steps : warp_steps) note_branches(*this, steps, notes);
}

const LoggedAccess* Result::access_at(std::uint32_t step) const {
  const std::uint32_t access = log().steps[step].access;
  return access == Step::no_access ? nullptr : &log().accesses[access];
}

MachineRequest Result::request_at(std::uint32_t step) const {
  return machine_request(*analysis.program, log().steps[step], *access_at(step));
}

std::string Result::line_name(ptx::Location location) const {
  if (location.line == 0) return "Code with no line";
  const auto file = analysis.program->sources.find(location.file);
  if (file == analysis.program->sources.end() || file->second.path.filename() == job.source.file.filename()) {
    return fmt::format("Line {}", location.line);
  }
  return fmt::format("{}:{}", file->second.path.filename().string(), location.line);
}

std::vector<std::uint64_t> units_touched(const MachineRequest& request, std::uint32_t unit) {
  std::vector<std::uint64_t> units;
  units.reserve(warp_size);
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    if (has_lane(request.mask, lane)) units.push_back(request.addresses[lane] / std::max(unit, 1U));
  }
  std::ranges::sort(units);
  units.erase(std::ranges::unique(units).begin(), units.end());
  return units;
}

bool concerns(View view, const StepNote& note) {
  if (view == View::banks) return note.space == ptx::Space::shared;
  return view != View::memory || (note.space && note.space != ptx::Space::shared);
}

std::optional<std::uint32_t> focus_step(const Result& result, const Selection& selection, View view) {
  const auto fits = [&](std::uint32_t step) { return concerns(view, result.notes[step]); };
  if (selection.step && *selection.step < result.notes.size()) {
    const auto& steps = result.warp_steps[result.log().steps[*selection.step].warp];
    const auto after = std::ranges::upper_bound(steps, *selection.step);
    const auto earlier = std::find_if(std::make_reverse_iterator(after), steps.rend(), fits);
    if (earlier != steps.rend()) return *earlier;
    if (const auto later = std::find_if(after, steps.end(), fits); later != steps.end()) return *later;
  }
  std::optional<std::uint32_t> best;
  std::tuple<bool, bool, bool, int> best_rank;
  for (std::uint32_t step = 0; step < result.notes.size(); ++step) {
    if (!fits(step)) continue;
    const Step& logged = result.log().steps[step];
    const std::tuple rank(selection.warp == logged.warp, selection.line == result.instruction_at(step).source,
                          selection.lane && has_lane(logged.mask, *selection.lane % warp_size),
                          interest(result, step, view));
    if (best && rank <= best_rank) continue;
    best = step;
    best_rank = rank;
  }
  return best;
}

}  // namespace warpscope::ui
