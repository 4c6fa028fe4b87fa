#include "ui/views/grid_style.hpp"

#include <algorithm>
#include <tuple>

namespace warpscope::ui {
namespace {

std::uint64_t last_start_ns(const Result& result) {
  std::uint64_t last = 1;
  for (const HeatBin& bin : result.profile().heat) last = std::max(last, bin.start_ns);
  return last;
}

/// A kernel that writes with atomics alone is not meant to reach every element.
bool only_updates(const Result& result) {
  return result.totals.atomic_requests > 0 && result.totals.global_store_requests == 0 && !result.profile().tree;
}

/// An input has no gaps to warn of, and neither has a launch that is still running.
bool shows_gaps(const Result& result) {
  return !result.partial && result.picture->summary.most_touches > 0 && !only_updates(result);
}

/// Atomics are meant to write an element many times.
bool shows_repeats(const Result& result) { return result.totals.atomic_requests == 0; }

/// To end a sentence, where the launch is too small for the data.
std::string cause_of_gaps(const Result& result) {
  const auto& [planes, layout, summary] = *result.picture;
  if (summary.placement == render::Placement::linear &&
      result.facts.at("threads") < static_cast<double>(summary.elements))
    return fmt::format(": the launch has only {}", counted(layout.grid.count() * layout.block.count(), "thread"));
  if (summary.placement != render::Placement::direct) return "";
  for (const auto& [axis, extent, noun] : {std::tuple{&Dim3::x, layout.columns, "columns"},
                                           {&Dim3::y, layout.shape.y, "rows"},
                                           {&Dim3::z, layout.shape.z, "slices"}}) {
    if (const std::uint64_t span = std::uint64_t{layout.grid.*axis} * (layout.block.*axis); span < extent)
      return fmt::format(": {} of {} threads reach only {} of its {} {}", counted(layout.grid.*axis, "block"),
                         layout.block.*axis, span, extent, noun);
  }
  return "";
}

}  // namespace

std::vector<Coloring> colorings_for(const Result& result) {
  std::vector<Coloring> colorings;
  for (const Coloring coloring : magic_enum::enum_values<Coloring>()) {
    if (coloring < Coloring::sm || result.profile().has_sm_times) colorings.push_back(coloring);
  }
  return colorings;
}

Coloring usable_coloring(const Result& result, Coloring wanted) {
  if (wanted >= Coloring::sm && !result.profile().has_sm_times) return Coloring::block;
  if (result.job.count_reads) return Coloring::reads;
  return wanted == Coloring::reads ? Coloring::writes : wanted;
}

std::string coloring_name(Coloring coloring) {
  switch (coloring) {
    case Coloring::pixels: return "as an image";
    case Coloring::sm: return "by SM";
    case Coloring::time: return "by start time";
    default: return fmt::format("by {}", magic_enum::enum_name(coloring));
  }
}

render::PaintOptions paint_options(const Scene& scene, Coloring coloring) {
  using enum render::Shade;
  constexpr std::array shades{value, pixels, block, warp, lane, touches, touches, heat_ramp, heat_category, heat_ramp};
  static_assert(shades.size() == magic_enum::enum_count<Coloring>());
  const Result& result = scene.result();
  const bool chosen = scene.selection.warp || scene.selection.block > 0 || result.partial;
  return {.line = px(1),
          .shade = shades[static_cast<int>(coloring)],
          .mark_untouched = shows_gaps(result) && coloring != Coloring::reads,
          .mark_touched_again = shows_repeats(result) && coloring != Coloring::reads && coloring != Coloring::writes,
          .heat_key = static_cast<int>(coloring),
          .warps_per_bin = static_cast<std::uint32_t>(result.profile().warps_per_bin),
          .selected_block = chosen ? std::optional(static_cast<std::uint32_t>(result.log().block)) : std::nullopt,
          .background = colors().panel,
          .empty = colors().raised,
          .hatch = colors().bad,
          .alarm = category_color(3),
          .categories = category_colors,
          .ramp = viridis_colors};
}

std::vector<float> heat_levels(const Result& result, Coloring coloring) {
  const auto last_start = static_cast<float>(last_start_ns(result));
  std::vector<float> levels;
  for (const HeatBin& bin : result.profile().heat) {
    const auto slots = static_cast<float>(std::max<std::uint64_t>(bin.instructions * warp_size, 1));
    levels.push_back(coloring == Coloring::sm     ? static_cast<float>(bin.sm)
                     : coloring == Coloring::time ? static_cast<float>(bin.start_ns) / last_start
                                                  : 1 - static_cast<float>(bin.lane_instructions) / slots);
  }
  return levels;
}

double threads_past_edge(const Result& result) {
  const auto& [planes, layout, summary] = *result.picture;
  if (summary.placement == render::Placement::unknown) return 0;
  const double threads = result.facts.at("threads");
  if (summary.placement == render::Placement::linear)
    return std::max(0.0, threads - static_cast<double>(planes->elements()));
  const bool direct = summary.placement == render::Placement::direct;
  const auto inside = [&](std::uint32_t Dim3::* axis, double extent) {
    return std::min(static_cast<double>(layout.grid.*axis) * (layout.block.*axis), extent);
  };
  return threads - inside(&Dim3::x, direct ? layout.columns : layout.shape.y) *
                       inside(&Dim3::y, direct ? layout.shape.y : layout.columns) * inside(&Dim3::z, layout.shape.z);
}

std::vector<LegendEntry> grid_legend(const Result& result, Coloring coloring, bool borders) {
  const render::Summary& summary = result.picture->summary;
  std::vector<LegendEntry> entries;
  const auto ramp = [&](std::string low, std::string high) {
    entries.push_back({std::move(low), 0, Swatch::ramp, std::move(high)});
  };
  const auto categories = [&](std::string_view noun, std::uint64_t count) {
    for (std::uint32_t i = 0; i < std::min<std::uint64_t>(count, category_colors.size()); ++i) {
      entries.push_back({i == 0 ? fmt::format("{} 0", noun) : fmt::to_string(i), category_color(i)});
    }
    if (count > category_colors.size()) entries.back().label += ", then again";
  };

  switch (coloring) {
    case Coloring::value:
      if (summary.lowest < summary.highest) ramp("value " + prose(summary.lowest), prose(summary.highest));
      if (summary.lowest == summary.highest) entries.push_back({"value " + prose(summary.lowest), viridis(0.5)});
      break;
    case Coloring::pixels: entries.push_back({"the buffer's own pixels", colors().muted}); break;
    case Coloring::block: entries.push_back({"neighbouring blocks differ in colour", category_color(0)}); break;
    case Coloring::warp: categories("warp", result.launch().warps_per_block()); break;
    case Coloring::sm: categories("SM", result.analysis.device.sm_count); break;
    case Coloring::lane: ramp("lane 0", "31"); break;
    case Coloring::divergence: ramp("the writer's warp has 0%", "100% of its lanes idle"); break;
    case Coloring::time:
      ramp("started at 0", fmt::format("{:.3g} µs, with probes", static_cast<double>(last_start_ns(result)) / 1e3));
      break;
    case Coloring::writes:
    case Coloring::reads:
      const std::string most =
          counted(std::max(summary.most_touches, 1U), coloring == Coloring::reads ? "read" : "write");
      if (summary.most_touches > 1) ramp("1", most);
      if (summary.most_touches == 1) entries.push_back({most, viridis(0.5)});
      if (coloring == Coloring::reads) entries.push_back({"never read", colors().raised});
  }
  if (borders && summary.most_touches > 0) entries.push_back({"block", colors().muted, Swatch::outlined});
  if (result.partial) entries.push_back({"not run yet", colors().raised});
  if (coloring == Coloring::reads) return entries;
  if (only_updates(result) && !result.partial && summary.most_touches > 0 && summary.untouched > 0)
    entries.push_back({"never updated", colors().raised});
  if (shows_gaps(result) && summary.untouched > 0)
    entries.push_back({"written by nobody", colors().bad, Swatch::hatched});
  if (shows_repeats(result) && summary.touched_again > 0 && coloring != Coloring::writes)
    entries.push_back({"written more than once", category_color(3), Swatch::dot});
  if (threads_past_edge(result) > 0) entries.push_back({"threads past the edge", colors().muted, Swatch::hatched});
  return entries;
}

std::pair<std::string, Tone> grid_sentence(const Result& result) {
  const auto& [planes, layout, summary] = *result.picture;
  const std::string& name = result.launch().buffers[*result.analysis.shown].name;
  const std::string all = counted(summary.elements, "element");
  if (result.partial) {
    return {fmt::format("Block {} is shown first; the rest of the {} is still to come.",
                        format_place(layout.grid, result.log().block), counted(layout.grid.count(), "block")),
            Tone::muted};
  }
  if (planes->drawable_elements() < planes->elements()) {
    return {fmt::format("This OpenGL driver can show only the first {} of {}.", all, name), Tone::warning};
  }
  if (result.job.count_reads) {
    if (summary.most_touches == 0) return {fmt::format("The kernel never reads {}.", name), Tone::muted};
    return {fmt::format("The kernel reads {} of the {} of {}, each at most {}.",
                        grouped(summary.elements - summary.untouched), all, name,
                        summary.most_touches == 1 ? "once" : counted(summary.most_touches, "time")),
            Tone::accent};
  }
  if (summary.most_touches == 0)
    return {fmt::format("The kernel never writes {}: these are the values that it starts with.", name), Tone::muted};
  if (only_updates(result)) {
    return {fmt::format("Atomics update {} {} of {}, each {}.",
                        summary.untouched == 0 ? "all" : grouped(summary.elements - summary.untouched) + " of the", all,
                        name, summary.most_touches == 1 ? "once" : "up to " + counted(summary.most_touches, "time")),
            Tone::accent};
  }
  if (summary.untouched > 0) {
    const std::string cause =
        summary.touched_again > 0 && shows_repeats(result)
            ? fmt::format(", and {} more than once", counted(summary.touched_again, "is written", "are written"))
            : cause_of_gaps(result);
    return {fmt::format("Nobody writes {} of the {} of {}{}.", grouped(summary.untouched), all, name, cause),
            Tone::warning};
  }
  if (summary.touched_again > 0) {
    return {fmt::format("{} of the {} of {} are written more than once, up to {} times.",
                        grouped(summary.touched_again), all, name, grouped(summary.most_touches)),
            shows_repeats(result) ? Tone::warning : Tone::accent};
  }
  const auto spare = static_cast<std::uint64_t>(threads_past_edge(result));
  return {fmt::format("Each of the {} of {} is written exactly once{}.", all, name,
                      spare > 0 ? fmt::format("; {} past the edge", counted(spare, "thread lies", "threads lie")) : ""),
          Tone::good};
}

}  // namespace warpscope::ui
