// The part of Session that moves the selection.

#include "ui/model/session.hpp"

namespace warpscope::ui {

std::optional<std::uint32_t> Session::focus() const {
  if (!result_) return std::nullopt;
  if (!focus_ || focus_->selection != setup.selection || focus_->view != setup.view) {
    focus_ = {setup.selection, setup.view, focus_step(*result_, setup.selection, setup.view)};
  }
  return focus_->step;
}

void Session::select_step(std::uint32_t step) {
  setup.selection.step = step;
  setup.selection.warp = result_->log().steps[step].warp;
  setup.selection.line = result_->instruction_at(step).source;
}

void Session::select_block(std::uint64_t block) { setup.selection = {.block = block, .line = setup.selection.line}; }

void Session::select_warp(std::uint32_t warp) {
  setup.selection.warp = warp;
  setup.selection.step.reset();
}

void Session::select_thread(std::uint64_t block, std::uint32_t thread) {
  setup.selection = {.block = block, .warp = thread / warp_size, .lane = thread % warp_size};
}

void Session::select_line(ptx::Location line) {
  setup.selection.line = line;
  setup.selection.step.reset();
}

void Session::select_finding(const Finding& finding) {
  select_thread(finding.block, finding.thread);
  setup.selection.line = finding.source;
  if (finding.severity == Severity::advice) setup.selection.lane.reset();
  // A finding with no instruction of this kernel's is about a launch that it made.
  if (result_->profile().tree && finding.severity == Severity::error && !finding.instruction) {
    setup.view = View::launches;
    return;
  }
  using enum FindingKind;
  switch (finding.kind) {
    case bank_conflict:
    case race:
    case uninitialized_read: setup.view = View::banks; break;
    case out_of_bounds:
    case misaligned: setup.view = finding.space == ptx::Space::shared ? View::banks : View::memory; break;
    case uncoalesced: setup.view = View::memory; break;
    case low_occupancy: setup.view = View::occupancy; break;
    case partial_warp: setup.selection.warp = result_->launch().warps_per_block() - 1; [[fallthrough]];
    default: setup.view = View::divergence;
  }
}

bool Session::step(int direction) {
  const std::optional<std::uint32_t> from = focus();
  if (!from) return false;
  // Going back from the first step wraps round to a number past the last.
  for (std::uint32_t next = *from + direction; next < result_->notes.size(); next += direction) {
    if (!concerns(setup.view, result_->notes[next])) continue;
    select_step(next);
    return true;
  }
  return false;
}

}  // namespace warpscope::ui
