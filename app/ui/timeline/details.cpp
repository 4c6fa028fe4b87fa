#include "ui/timeline/details.hpp"

#include <fmt/format.h>

#include "timeline/text.hpp"
#include "ui/kit/widgets.hpp"
#include "ui/timeline/chart_view.hpp"

namespace warpscope::ui {
namespace {

using namespace timeline;

std::string time_text(std::int64_t ns) { return format_time(static_cast<double>(ns)); }

/// A card that is one large button. Returns true when pressed.
bool cause_card(const Cause& cause, const Explanation& explanation, bool selected) {
  const std::string name = dashed_name(cause.kind);
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const ImVec2 padding(px(10), px(6));
  const float width = std::max(ImGui::GetContentRegionAvail().x, px(60));
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  draw.ChannelsSplit(2);
  draw.ChannelsSetCurrent(1);
  ImGui::SetCursorScreenPos(at + padding);
  ImGui::BeginGroup();
  ImGui::PushTextWrapPos(ImGui::GetCursorPosX() + width - 2 * padding.x);
  {
    const ScopedFont font(Face::bold);
    text(fmt::format("{} costs {} ({:.0f}%)", name, time_text(cause.cost_ns),
                     100 * static_cast<double>(cause.cost_ns) / static_cast<double>(explanation.total_ns())),
         Tone::warning);
  }
  const std::string_view invitation = selected ? "Hide the what-if" : "Show the what-if";
  if (ImGui::GetItemRectSize().x + text_size(invitation).x + 3 * padding.x < width)
    draw_text(at + ImVec2(width - padding.x, padding.y), invitation, colors().accent, {1, 0});
  text(cause.finding, Tone::muted);
  text(cause.fix);
  ImGui::PopTextWrapPos();
  ImGui::EndGroup();
  const ImVec2 size(width, ImGui::GetItemRectSize().y + 2 * padding.y);

  ImGui::SetCursorScreenPos(at);
  const bool pressed = ImGui::InvisibleButton(name.c_str(), size);
  mark_item("cause/" + name);
  draw.ChannelsSetCurrent(0);
  draw.AddRectFilled(at, at + size,
                     mix(colors().panel, colors().raised, ImGui::IsItemHovered() || selected ? 1 : 0.55F), px(5));
  if (selected) draw.AddRect(at, at + size, colors().accent, px(5));
  draw.ChannelsMerge();
  return pressed;
}

void draw_causes(Scene& scene) {
  const Explanation& explanation = scene.sheets.front()->explanation;
  section(explanation.causes.empty() ? "Causes" : "Why it did not overlap");
  for (const Cause& cause : explanation.causes)
    if (cause_card(cause, explanation, scene.cause == cause.kind))
      scene.cause = scene.cause == cause.kind ? Reason::nothing : cause.kind;
  if (explanation.causes.empty() && explanation.total_ns() > 0) {
    const Usage& usage = explanation.costs.usage;
    const auto [ns, busiest] = std::max({std::pair<std::int64_t, std::string_view>(usage.kernel_ns, "Kernels"),
                                         {usage.copy_in_ns, "Copies to the GPU"},
                                         {usage.copy_out_ns, "Copies to the host"}});
    paragraph("None of the causes that Warpscope looks for costs 3% of the time.", Tone::good);
    paragraph(fmt::format("{} run longest, for {} in all.", busiest, time_text(ns)));
  }
  for (const std::string& note : explanation.notes) paragraph(note, Tone::muted);
}

void draw_totals(const Sheet& sheet) {
  const Explanation& explanation = sheet.explanation;
  const Usage& usage = explanation.costs.usage;
  section("The whole timeline");
  fact("Total", time_text(explanation.total_ns()));
  fact("One after another", time_text(usage.serial_ns));
  fact("Overlap", fmt::format("{:.0f}% of the time", explanation.overlap_percent));
  fact("GPU idle", fmt::format("{:.0f}% of the time", explanation.idle_percent));
  fact("Kernels running", usage.full_ns > 0
                              ? fmt::format("{}, SMs full {}", time_text(usage.kernel_ns), time_text(usage.full_ns))
                              : time_text(usage.kernel_ns));
  fact("Copies in, out", fmt::format("{}, {}", time_text(usage.copy_in_ns), time_text(usage.copy_out_ns)));
}

void draw_facts(const Scene& scene, const std::optional<Window>& range) {
  if (range) {
    section("Measured range");
    fact("From", format_time(range->from_ns));
    fact("To", format_time(range->to_ns));
    fact("Length", format_time(range->length_ns()));
  } else if (scene.selection) {
    ImGui::PushTextWrapPos(0);
    draw_item_facts(scene, *scene.selection, 4000);
    ImGui::PopTextWrapPos();
  } else {
    draw_totals(*scene.sheets.front());
  }
}

}  // namespace

void draw_trace_facts(const Sheet& sheet) {
  const Trace& trace = sheet.trace;
  if (!trace.parameters.empty()) paragraph(valid_utf8(trace.parameters.substr(0, 1000)), Tone::muted);
  paragraph(provenance(trace), Tone::muted);
  fact("Operations", grouped(sheet.explanation.operations));
  fact("Streams", grouped(sheet.stream_rows.size()));
  fact("Host calls", grouped(trace.calls.size()));
  if (trace.dropped_records > 0) fact("Dropped records", grouped(trace.dropped_records), Tone::bad);
}

std::optional<std::string> draw_longest_names(const Sheet& sheet) {
  std::optional<std::string> clicked;
  if (!sheet.longest.empty()) section("Most GPU time");
  const ScopedFont font(Face::regular, 14);
  for (const Sheet::Total& total : sheet.longest) {
    const std::string& name = sheet.trace.names[total.name];
    const ImVec2 at = ImGui::GetCursorScreenPos();
    const ImVec2 size(ImGui::GetContentRegionAvail().x, ImGui::GetTextLineHeight());
    ImGui::PushID(static_cast<int>(total.name));
    if (ImGui::Selectable("##name", false, 0, size)) clicked = name;
    ImGui::PopID();
    hint(fmt::format("{} × {}", grouped(total.count), valid_utf8(name.substr(0, 400))));
    const std::string time = format_time(total.ns);
    draw_text(at,
              fitted(name.starts_with("Memcpy ") ? std::string_view(name) : short_name(name),
                     size.x - text_size(time).x - px(8)),
              colors().text);
    draw_text(at + ImVec2(size.x, 0), time, colors().muted, {1, 0});
  }
  return clicked;
}

void draw_timeline_details(Scene& scene, const std::optional<Window>& range) {
  const ScopedFont font(Face::regular, 14);
  if (ImGui::GetContentRegionAvail().x < px(640)) {
    const bool facts_first = range || scene.selection;
    if (facts_first) draw_facts(scene, range);
    draw_causes(scene);
    if (!facts_first) draw_facts(scene, range);
    return;
  }
  if (ImGui::BeginChild("causes", {ImGui::GetContentRegionAvail().x * 0.63F, 0})) draw_causes(scene);
  ImGui::EndChild();
  ImGui::SameLine(0, px(18));
  if (ImGui::BeginChild("facts")) draw_facts(scene, range);
  ImGui::EndChild();
}

}  // namespace warpscope::ui
