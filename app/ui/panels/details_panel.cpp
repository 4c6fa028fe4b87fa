#include "ui/panels/details_panel.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/values.hpp"
#include "lessons/formula.hpp"
#include "ptx/address_space.hpp"
#include "ui/views/array_picture.hpp"

namespace warpscope::ui {
namespace {

void right_aligned(std::string_view words, Tone tone = Tone::plain) {
  ImGui::TableNextColumn();
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::max(0.F, ImGui::GetContentRegionAvail().x - text_size(words).x));
  text(words, tone);
}

void draw_counts(const Result& result, const Result* pinned) {
  using lessons::Measure;
  if (result.partial) paragraph("So far, these are the selected block's counts alone.", Tone::warning);
  for (const std::string& reason : result.profile().inexact) paragraph("Not exact: " + reason, Tone::warning);
  std::vector<Measure> rows = lessons::measures();
  rows.insert(rows.end(), {{"warps", "warps"},
                           {"registers", "registers per thread"},
                           {"occupancy", "occupancy, %", nullptr, Measure::Better::higher}});
  const auto value_in = [](const Result* of, const Measure& row) {
    return of != nullptr ? of->facts.at(std::string(row.name)) : 0;
  };
  if (pinned != nullptr)
    std::ranges::stable_partition(rows,
                                  [&](const Measure& row) { return value_in(pinned, row) != value_in(&result, row); });

  if (!ImGui::BeginTable("counts", pinned != nullptr ? 4 : 2, ImGuiTableFlags_RowBg | ImGuiTableFlags_SizingFixedFit))
    return;
  ImGui::TableSetupColumn("what", ImGuiTableColumnFlags_WidthStretch);
  if (pinned != nullptr) {
    ImGui::TableNextColumn();
    for (const char* title : {"pinned", "now", "change"}) right_aligned(title, Tone::muted);
  }
  for (const Measure& row : rows) {
    const double now = value_in(&result, row);
    const double before = value_in(pinned, row);
    if (now == 0 && before == 0) continue;
    ImGui::TableNextColumn();
    text(fitted(row.label, ImGui::GetContentRegionAvail().x), Tone::muted);
    if (pinned != nullptr) right_aligned(prose(before));
    right_aligned(prose(now));
    Gui::current().mark_words(fmt::format("count/{}", row.name), prose(now));
    if (pinned == nullptr) continue;
    const bool better = (now < before) == (row.better == Measure::Better::lower);
    const std::string change =
        now == before ? "same"
        : before == 0 ? "new"
                      : fmt::format("{}{}%", now > before ? "+" : "−", prose(100 * std::abs(now / before - 1)));
    Gui::current().mark_words(fmt::format("change/{}", row.name), change);
    right_aligned(change, now == before ? Tone::muted : better ? Tone::good : Tone::warning);
  }
  ImGui::EndTable();
}

void draw_findings(const Scene& scene) {
  const Result& result = scene.result();
  const std::vector<Finding>& findings = result.profile().findings;
  if (findings.empty() && result.profile().output.empty()) paragraph("No fault, and nothing to advise.", Tone::good);
  for (std::size_t i = 0; i < std::min<std::size_t>(findings.size(), 200); ++i) {
    const Finding& finding = findings[i];
    const std::string title =
        fmt::format("{}: {}", result.line_name(finding.source), spaced(magic_enum::enum_name(finding.kind)));
    if (finding_card(i, title, finding.message, finding.severity == Severity::error ? Tone::bad : Tone::warning))
      scene.session.select_finding(finding);
  }
  for (const std::string& assumption : result.analysis.module->assumptions)
    paragraph("Assumed: " + assumption, Tone::muted);
  for (const std::string& note : result.profile().notes) paragraph(note, Tone::muted);
  if (result.profile().output.empty()) return;
  section("What the kernel printed");
  const ScopedFont font(Face::mono, 15);
  text(result.profile().output);
}

void draw_lane_table(const Scene& scene) {
  const Result& result = scene.result();
  if (!scene.focus) return paragraph("This view has no step to show.", Tone::muted);
  // Between accesses, the warp's last one stays up.
  const auto& steps = result.warp_steps[result.log().steps[*scene.focus].warp];
  const auto last = std::find_if(std::make_reverse_iterator(std::ranges::upper_bound(steps, *scene.focus)),
                                 steps.rend(), [&](std::uint32_t step) { return result.access_at(step) != nullptr; });
  if (last == steps.rend())
    return paragraph("This warp has touched no memory yet. Step on with the right arrow key.", Tone::muted);
  paragraph(
      fmt::format("{}: warp {}'s {}{}", result.line_name(result.instruction_at(*last).source),
                  result.log().steps[*last].warp, *last == *scene.focus ? "" : "latest ", access_verb(result, *last)),
      Tone::muted);
  const ScopedFont font(Face::mono, 15);
  if (!ImGui::BeginTable("lanes", 3, ImGuiTableFlags_RowBg | ImGuiTableFlags_SizingFixedFit)) return;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    if (!has_lane(result.access_at(*last)->mask, lane)) continue;
    const LaneAccess access = lane_access(result, *last, lane);
    ImGui::TableNextColumn();
    if (ImGui::Selectable(fmt::format("lane {}", lane).c_str(), scene.selection.lane == lane,
                          ImGuiSelectableFlags_SpanAllColumns))
      scene.session.setup.selection.lane = lane;
    ImGui::TableNextColumn();
    text(access.place, access.faulted ? Tone::bad : Tone::accent);
    ImGui::TableNextColumn();
    text(access.value);
  }
  ImGui::EndTable();
}

}  // namespace

void DetailsPanel::draw_shared(const Scene& scene) {
  const Result& result = scene.result();
  if (result.kernel().shared_arrays.empty() || !scene.focus)
    return paragraph("This kernel has no shared memory to show.", Tone::muted);
  const std::uint32_t step =
      scene.selection.step < result.notes.size() && scene.selection.step ? *scene.selection.step : *scene.focus;
  if (replayed_.lock() != scene.shared || replayed_step_ != step) shared_ = shared_memory_after(result, step);
  replayed_ = scene.shared;
  replayed_step_ = step;

  std::vector<std::string> names;
  names.reserve(result.kernel().shared_arrays.size());
  for (std::uint32_t i = 0; i < result.kernel().shared_arrays.size(); ++i)
    names.push_back(declared_shape(shared_array(result, i)));
  shared_array_ = std::min(shared_array_, names.size() - 1);
  const ArrayInfo array = shared_array(result, static_cast<std::uint32_t>(shared_array_));
  const auto bytes_at = [&](std::uint32_t offset) {
    const bool known = offset + array.item_bytes <= shared_.bytes.size() && shared_.known[offset];
    return known ? std::span(shared_.bytes).subspan(offset, std::min(array.item_bytes, 16U)) : std::span<std::byte>();
  };
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (std::uint64_t offset = 0; offset < array.bytes; offset += array.item_bytes) {
    const auto bytes = bytes_at(ptx::shared_offset_of(static_cast<std::uint32_t>(array.base + offset)));
    const double value = bytes.empty() ? NAN : element_as_double(array.type, bytes);
    if (std::isfinite(value)) std::tie(lowest, highest) = std::pair(std::min(lowest, value), std::max(highest, value));
  }

  dropdown("shared array", shared_array_, names);
  ImGui::SameLine();
  text(fitted(result.log().truncated ? "as far as the log goes" : fmt::format("just after step {}", grouped(step + 1)),
              ImGui::GetContentRegionAvail().x),
       Tone::muted);
  std::vector<LegendEntry> entries{{"not written yet", colors().raised}, {"this step", colors().text, Swatch::dot}};
  if (lowest <= highest) entries.insert(entries.begin(), {prose(lowest), 0, Swatch::ramp, prose(highest)});
  draw_shared_array(
      scene, array, reserve_picture(entries),
      [&](std::uint32_t offset) {
        return bytes_at(offset).empty()
                   ? colors().raised
                   : viridis(highest > lowest
                                 ? (element_as_double(array.type, bytes_at(offset)) - lowest) / (highest - lowest)
                                 : 0.5);
      },
      [&](std::uint32_t offset) {
        return bytes_at(offset).empty() ? "has not been written" : "= " + format_elements(array.type, bytes_at(offset));
      });
}

void DetailsPanel::draw() {
  if (!session_.result()) {
    for (const Diagnostic& diagnostic :
         session_.failure() ? session_.failure()->diagnostics : std::vector<Diagnostic>()) {
      paragraph(fmt::format("{}:{}: {}", diagnostic.file.filename().string(), diagnostic.line, diagnostic.message),
                Tone::bad);
    }
    return;
  }
  const Scene scene = Scene::current(session_);
  const Result& result = scene.result();
  const bool has_news = result.has_errors() || !result.profile().output.empty();
  if (!result.partial && !std::exchange(had_news_, has_news) && has_news) tab_ = Tab::findings;
  if (!std::exchange(had_pin_, session_.pinned().has_value()) && had_pin_) tab_ = Tab::counts;

  const std::size_t findings = result.profile().findings.size();
  const std::array<std::string, 5> titles{
      "Selection", "Counts", findings > 0 ? fmt::format("Findings {}", findings) : "Findings", "Lanes", "Shared"};
  auto chosen = static_cast<std::size_t>(tab_);
  const ScopedFont font(Face::regular, 14.5F);
  if (segments("details", chosen, titles)) tab_ = static_cast<Tab>(chosen);

  ImGui::BeginChild(titles[static_cast<int>(tab_)].substr(0, 5).c_str());
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(3));
  switch (tab_) {
    case Tab::selection: selection_.draw(scene); break;
    case Tab::counts: draw_counts(result, session_.pinned() ? session_.pinned()->result.get() : nullptr); break;
    case Tab::findings: draw_findings(scene); break;
    case Tab::lanes: draw_lane_table(scene); break;
    case Tab::shared: draw_shared(scene);
  }
  ImGui::PopStyleVar();
  ImGui::EndChild();
}

}  // namespace warpscope::ui
