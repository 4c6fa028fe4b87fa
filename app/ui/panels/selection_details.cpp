#include "ui/panels/selection_details.hpp"

#include <algorithm>
#include <bit>

#include "analysis/device_profiles.hpp"
#include "analysis/launch_tree.hpp"
#include "ptx/address_space.hpp"
#include "timeline/text.hpp"
#include "ui/views/banks_view.hpp"
#include "ui/views/memory_view.hpp"
#include "ui/views/occupancy_view.hpp"

namespace warpscope::ui {
namespace {

std::uint32_t thread_of(const Scene& scene) {
  return std::min<std::uint64_t>(scene.warp() * warp_size + scene.lane(), scene.result().launch().block.count() - 1);
}

/// The grids that a thread of the first grid launched.
void draw_launches_by(const Result& result, std::uint32_t thread) {
  constexpr std::size_t most = 8;
  if (!result.profile().tree) return;
  const std::vector<TreeLaunch>& launches = result.profile().tree->launches;
  std::size_t made = 0;
  for (auto launch = launches.begin(); launch != launches.end(); ++launch) {
    if (launch->depth != 1 || launch->by_block != result.log().block || launch->by_thread != thread || ++made > most)
      continue;
    const auto descendants =
        std::find_if(launch + 1, launches.end(), [](const TreeLaunch& each) { return each.depth == 1; }) - launch - 1;
    const std::string words = fmt::format(
        "{}: it launches {}{}.", result.line_name(launch->source), launch_text(*launch),
        !launch->failure.empty() ? ", which cannot start"
        : descendants > 0 ? fmt::format(", which leads to {}", counted(descendants, "more launch", "more launches"))
                          : "");
    Gui::current().mark_words("launched", words);
    paragraph(words);
  }
  if (made > most) paragraph(fmt::format("It makes {} more.", grouped(made - most)), Tone::muted);
  if (made == 0) paragraph("It launches no kernel.", Tone::muted);
}

void draw_thread(const Scene& scene) {
  const Result& result = scene.result();
  if (!scene.selection.lane && result.picture && scene.session.setup.view == View::grid)
    paragraph("Click an element to choose its thread.", Tone::muted);
  explain_thread(result.launch(), result.log().block, thread_of(scene));
  draw_launches_by(result, thread_of(scene));
  std::vector<std::uint32_t> steps;
  for (const std::uint32_t step : result.warp_steps[scene.warp()]) {
    const LoggedAccess* access = result.access_at(step);
    const bool is_data = access != nullptr && access->space != ptx::Space::stack &&
                         access->space != ptx::Space::param && access->space != ptx::Space::local &&
                         ptx::region_of(access->addresses[scene.lane()]) != ptx::launch_queue_region;
    if (is_data && has_lane(access->mask, scene.lane())) steps.push_back(step);
  }
  if (steps.empty()) return paragraph("It reads and writes no array.", Tone::muted);
  const ScopedFont font(Face::mono, 15);
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(steps.size()));
  while (clipper.Step()) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
      const LaneAccess access = lane_access(result, steps[i], scene.lane());
      const std::string words = fmt::format("line {}: {} {} = {}", result.instruction_at(steps[i]).source.line,
                                            access_verb(result, steps[i]), access.place, access.value);
      const std::string row = fmt::format("{}##{}", fitted(words, ImGui::GetContentRegionAvail().x), i);
      if (ImGui::Selectable(row.c_str(), scene.selection.step == steps[i])) scene.session.select_step(steps[i]);
      if (!row.starts_with(words)) hint(words);
    }
  }
}

/// The selected lane if it takes part in the request, else the last one that does.
std::uint32_t lane_in(const Scene& scene, const MachineRequest& request) {
  return scene.selection.lane && has_lane(request.mask, scene.lane()) ? scene.lane() : std::bit_width(request.mask) - 1;
}

void draw_address(const Scene& scene) {
  const Result& result = scene.result();
  const MachineRequest request = result.request_at(*scene.focus);
  const std::uint32_t lane = lane_in(scene, request);
  const LaneAccess access = lane_access(result, *scene.focus, lane);
  paragraph(fmt::format("Lane {} {}s {}{}.", lane,
                        access_verb(result, *scene.focus) == "atomic" ? "update" : access_verb(result, *scene.focus),
                        access.place, access.faulted ? ", which is a bad address" : " = " + access.value),
            access.faulted ? Tone::bad : Tone::plain);
  const std::optional<ArrayInfo> array =
      array_at(result, request.space, result.access_at(*scene.focus)->addresses[lane]);
  if (access.faulted) return;
  if (request.space == ptx::Space::shared) {
    const std::uint64_t word = request.addresses[lane] / bank_bytes;
    paragraph(fmt::format("That is byte {}, so word {}, and {} % 32 = bank {}.", request.addresses[lane], word, word,
                          word % bank_count),
              Tone::muted);
  } else if (request.space == ptx::Space::global && array) {
    const std::uint64_t offset = request.addresses[lane] - array->base;
    paragraph(fmt::format("That is byte {} of {}: sector {}, in cache line {}.", grouped(offset), array->name,
                          grouped(offset / sector_bytes), grouped(offset / cache_line_bytes)),
              Tone::muted);
  } else if (request.space == ptx::Space::param) {
    paragraph("A parameter costs a request only where it is indexed at run time.", Tone::muted);
  } else if (request.space == ptx::Space::local) {
    paragraph(
        "An array that is indexed at run time cannot live in registers. Fixed indices, or a loop that unrolls, would "
        "keep it there.",
        Tone::muted);
  }
  if (request.bytes != result.instruction_at(*scene.focus).access->bytes) {
    paragraph(fmt::format("The compiler made this one access of {} bytes.", request.bytes), Tone::muted);
  }
}

void draw_limits(const Result& result) {
  const DeviceLimits& device = result.analysis.device;
  const Occupancy& occupancy = result.analysis.occupancy;
  const BlockNeeds needs = needs_of(result);
  fact("warps", fmt::format("{} per block, {} per SM", result.launch().warps_per_block(),
                            device.max_threads_per_sm / warp_size));
  fact("registers", fmt::format("{} per thread, {} per SM", needs.registers, grouped(device.registers_per_sm)));
  fact("shared memory", fmt::format("{} per block, {} per SM", timeline::format_bytes(needs.shared_bytes),
                                    timeline::format_bytes(device.shared_bytes_per_sm)));
  fact("occupancy", fmt::format("{} × {} / {} = {}", occupancy.blocks_per_sm, result.launch().warps_per_block(),
                                device.max_threads_per_sm / warp_size, percent(occupancy.percent, 100)));
  if (!result.analysis.ran_on_gpu) paragraph(device_profile(result.job.device).provenance, Tone::muted);
}

std::string describe(const BranchLine& line) {
  using enum BranchLine::Form;
  if (line.counts.branches == 0) return "no branch: the compiler chooses with a select";
  std::string words = line.counts.divergent_branches == 0
                          ? "never splits"
                          : fmt::format("splits {} of {} times", grouped(line.counts.divergent_branches),
                                        grouped(line.counts.branches));
  words += line.form == jump         ? "; a real jump"
           : line.form == predicated ? "; predicated, with no jump"
           : line.form == removed    ? "; removed from the machine code"
                                     : "";
  if (!line.trips) return words;
  const auto [fewest, most] = *line.trips;
  return words + (fewest == most ? fmt::format("; {} per lane", counted(most, "trip"))
                                 : fmt::format("; uneven loop of {} to {} trips", fewest, most));
}

}  // namespace

void SelectionDetails::draw_branches(const Scene& scene) {
  const Result& result = scene.result();
  if (branches_of_.lock() != scene.shared || branches_warp_ != scene.warp())
    branches_ = branch_lines(result, scene.warp());
  branches_of_ = scene.shared;
  branches_warp_ = scene.warp();
  for (const BranchLine& line : branches_) {
    ImGui::BeginGroup();
    text(result.line_name(line.line), line.counts.divergent_branches > 0 ? Tone::warning : Tone::muted);
    ImGui::SameLine(std::max(px(56), ImGui::GetItemRectSize().x + px(8)));
    paragraph(describe(line));
    ImGui::EndGroup();
    if (ImGui::IsItemClicked()) scene.session.select_line(line.line);
  }
  if (!result.job.source.as_written)
    paragraph("A condition that is not listed was optimised away; “as written” shows it.", Tone::muted);
}

void SelectionDetails::draw_paddings(const Scene& scene, std::uint32_t array) {
  const Result& result = scene.result();
  Session& session = scene.session;
  Trials& trials = session.paddings();
  // A padding is made from the result's text, so applying it would undo whatever has been typed or saved since.
  if (result.job.source.edits != session.setup.source.edits ||
      !std::ranges::all_of(result.analysis.module->inputs, &FileStamp::is_current) ||
      array >= result.kernel().shared_arrays.size())
    return;
  if (padded_.source != result.job.source || padded_.launch != result.job.launch || padded_array_ != array)
    trials.clear();
  padded_ = result.job;
  padded_array_ = array;
  ImGui::Spacing();
  if (shared_array(result, array).dimensions.size() < 2)
    return paragraph(
        "This array has no rows to pad: change how lanes index it, so that neighbours use neighbouring words.",
        Tone::muted);
  if (trials.list().empty()) {
    if (button("Try paddings", true)) {
      trials.start(padding_trials(session.setup, result, array), false);
      if (trials.list().empty())
        session.notify("The array's declaration is not plain enough to edit; pad its last dimension by hand.",
                       Tone::warning);
    }
    return hint("Compile and run the kernel with longer rows, and count the passes.");
  }
  const auto passes = [](const Trial& trial) {
    return static_cast<std::uint64_t>(trial.facts.at("shared_wavefronts"));
  };
  const Trial* best = nullptr;
  for (const Trial& trial : trials.list()) {
    if (trial.ran_cleanly() && passes(trial) < (best != nullptr ? passes(*best) : result.totals.shared_wavefronts))
      best = &trial;
  }
  if (trials.busy()) {
    if (button("Cancel##paddings")) trials.cancel();
  } else if (best == nullptr) {
    paragraph("No padding that was tried helps here.", Tone::muted);
  } else {
    if (button(fmt::format("Change the row to {}###apply", best->label), true)) {
      for (const auto& [file, text] : best->setup.source.edits)
        session.documents().edit(file, text, session.setup.source.edits);
    }
    mark_item("Apply padding");
  }
  fact("as it is", counted(result.totals.shared_wavefronts, "pass", "passes"));
  for (std::size_t i = 0; i < trials.finished(); ++i) {
    const Trial& trial = trials.list()[i];
    fact(trial.label,
         trial.ran_cleanly() ? counted(passes(trial), "pass", "passes")
         : trial.ran()       ? "has an error finding"
                             : "does not compile or launch",
         &trial == best ? Tone::good : Tone::plain);
  }
}

void SelectionDetails::draw(const Scene& scene) {
  const Result& result = scene.result();
  const View view = scene.session.setup.view;
  if (view == View::divergence) return draw_branches(scene);
  if (view == View::occupancy) return draw_limits(result);
  if ((view != View::banks && view != View::memory) || !scene.focus) return draw_thread(scene);
  draw_address(scene);
  const StepNote& note = result.notes[*scene.focus];
  if (view == View::banks && note.cost > note.ideal && !result.partial) {
    const LoggedAccess& access = *result.access_at(*scene.focus);
    draw_paddings(scene, ptx::shared_array_of(
                             static_cast<std::uint32_t>(access.addresses[std::countr_zero(access.mask) % warp_size])));
  }
}

}  // namespace warpscope::ui
