#include "ui/views/memory_view.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "timeline/text.hpp"

namespace warpscope::ui {
namespace {

constexpr ImU32 used_color = category_color(0);
constexpr ImU32 wasted_color = category_color(1);

void say(const Scene& scene, const MachineRequest& request) {
  const Result& result = scene.result();
  const StepNote& note = result.notes[*scene.focus];
  const std::string line = result.line_name(result.instruction_at(*scene.focus).source);
  const std::string_view verb = access_verb(result, *scene.focus);
  if (request.space == ptx::Space::local) {
    return scene.say(
        fmt::format(
            "{}: this {} goes to local memory, which is private to each thread but as far away as global memory.", line,
            verb),
        Tone::warning);
  }
  if (request.space != ptx::Space::global) {
    const std::string_view what = request.space == ptx::Space::param ? "parameter" : "constant";
    return scene.say(
        note.cost == 1
            ? fmt::format("{}: all lanes read the same {}, which is broadcast in 1 pass.", line, what)
            : fmt::format("{}: lanes read {} different {}s, which are served one after another in {} passes.", line,
                          note.cost, what, note.cost),
        note.cost == 1 ? Tone::good : Tone::warning);
  }
  const std::size_t used = units_touched(request, request.bytes).size() * request.bytes;
  scene.say(
      fmt::format("{}: this {} touches {} in {}{}, moving {} bytes to use {}.", line, verb,
                  counted(note.cost, "sector"), counted(units_touched(request, cache_line_bytes).size(), "cache line"),
                  note.cost > note.ideal ? fmt::format(" where {} would do", counted(note.ideal, "sector")) : "",
                  grouped(std::uint64_t{note.cost} * sector_bytes), used),
      note.cost > note.ideal ? Tone::warning : Tone::good);
}

/// The pieces of memory that a request touches, side by side in the order of their addresses.
class Strip {
 public:
  Strip(const MachineRequest& request, std::uint32_t unit, Rect row)
      : unit_(unit), units_(units_touched(request, unit)), row_(row) {
    const float slot = std::min(row.size().x / units_.size(), unit == cache_line_bytes ? px(520) : px(110));
    width_ = slot - std::clamp(slot * 0.08F, px(3), px(16));
    float left = 0;
    for (std::size_t i = 0; i < units_.size(); ++i) {
      // Neighbours in memory nearly touch.
      if (i > 0) left += units_[i] == units_[i - 1] + 1 ? width_ + px(3) : slot;
      lefts_.push_back(left);
    }
    for (float& each : lefts_) each += row.min.x + (row.size().x - left - width_) / 2;
  }

  const std::vector<std::uint64_t>& units() const { return units_; }
  Rect box(std::uint64_t address, std::uint32_t bytes) const {
    const float left =
        lefts_[std::ranges::lower_bound(units_, address / unit_) - units_.begin()] + width_ * (address % unit_) / unit_;
    return {{std::round(left), row_.min.y},
            {std::max(std::round(left + width_ * bytes / unit_), std::round(left) + 1), row_.max.y}};
  }

 private:
  std::uint32_t unit_;
  std::vector<std::uint64_t> units_;
  Rect row_;
  float width_ = 0;
  std::vector<float> lefts_;
};

void draw_request(const Scene& scene, const MachineRequest& request, Rect area) {
  const Result& result = scene.result();
  const bool global = request.space == ptx::Space::global;
  const std::uint32_t unit = global ? cache_line_bytes : std::max(request.bytes, 1U);
  const Rect lanes{area.min, {area.max.x, area.min.y + px(22)}};
  const Rect row{{area.min.x, std::max(area.max.y - px(54), lanes.max.y + px(8))},
                 {area.max.x, std::max(area.max.y - px(18), lanes.max.y + px(16))}};
  const Strip strip(request, unit, row);
  const std::optional<std::uint32_t> hovered =
      draw_lanes(scene, lanes, request.mask, [](std::uint32_t) { return used_color; });
  const std::optional<std::uint32_t> lit = hovered ? hovered : scene.selection.lane;

  ImDrawList& draw = *ImGui::GetWindowDrawList();
  for (const std::uint64_t number : strip.units())
    draw.AddRectFilled(strip.box(number * unit, unit).min, strip.box(number * unit, unit).max, colors().raised);
  for (const std::uint64_t sector : global ? units_touched(request, sector_bytes) : std::vector<std::uint64_t>()) {
    const Rect box = strip.box(sector * sector_bytes, sector_bytes);
    draw.AddRectFilled(box.min, box.max, with_alpha(wasted_color, 0.45F));
    draw_hatch(box, wasted_color);
  }
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
    if (!has_lane(request.mask, lane)) continue;
    const Rect box = strip.box(request.addresses[lane], request.bytes);
    draw.AddRectFilled(box.min, box.max, used_color);
    if (box.size().x > px(5)) draw.AddRectFilled(box.min, {box.min.x + 1, box.max.y}, with_alpha(colors().panel, 0.6F));
    draw_wire(lanes, lane, {box.center().x, box.min.y}, used_color, lit == lane);
  }

  const ScopedFont font(Face::mono, 13);
  float free_from = area.min.x - 1;
  for (const std::uint64_t number : strip.units()) {
    const Rect box = strip.box(number * unit, unit);
    for (std::uint32_t offset = sector_bytes; global && offset < unit; offset += sector_bytes) {
      const float x = strip.box(number * unit + offset, 1).min.x;
      draw.AddLine({x - 1, box.min.y}, {x - 1, box.max.y}, box.size().x > px(60) ? colors().text : colors().panel);
    }
    draw.AddRect(box.min - ImVec2(1, 1), box.max + ImVec2(1, 1), colors().muted);
    const std::optional<ArrayInfo> array = array_at(result, request.space, number * unit);
    const std::string label = array ? array->item_name(number * unit)
                                    : fmt::format("byte {}{}", number * unit % (1U << 20),
                                                  request.space == ptx::Space::local ? " of each thread's own" : "");
    if (box.min.x < free_from || box.min.x + text_size(label).x > area.max.x) continue;
    draw_text({box.min.x, box.max.y + px(3)}, label, colors().muted);
    free_from = box.min.x + text_size(label).x + px(14);
  }
}

bool uses_memory(const Counts& counts) {
  return counts.global_load_requests + counts.global_store_requests + counts.constant_requests + counts.local_requests >
         0;
}

std::string summary_of(const Counts& counts, double moved) {
  std::string words;
  if (moved > 0) {
    const auto each = [](std::uint64_t sectors, std::uint64_t requests) {
      return prose(static_cast<double>(sectors) / static_cast<double>(requests));
    };
    words = "Sectors: ";
    if (counts.global_load_requests > 0)
      words += each(counts.global_load_sectors, counts.global_load_requests) + " per load";
    if (counts.global_load_requests > 0 && counts.global_store_requests > 0) words += ", ";
    if (counts.global_store_requests > 0)
      words += each(counts.global_store_sectors, counts.global_store_requests) + " per store";
    const auto asked = static_cast<double>(counts.global_lane_bytes);
    words += fmt::format(". {} moved, {} asked for{}. ", timeline::format_bytes(static_cast<std::uint64_t>(moved)),
                         timeline::format_bytes(counts.global_lane_bytes),
                         asked > moved ? ", as lanes share addresses" : fmt::format(" ({})", percent(asked, moved)));
  }
  if (counts.constant_requests > 0) {
    words +=
        counts.constant_passes == counts.constant_requests
            ? "Constants are broadcast. "
            : fmt::format("Constants take {} passes per read. ", prose(static_cast<double>(counts.constant_passes) /
                                                                       static_cast<double>(counts.constant_requests)));
  }
  return counts.local_requests > 0
             ? words + fmt::format("{} to local memory.", counted(counts.local_requests, "request"))
             : words;
}

void draw_lines(const Scene& scene, Rect area) {
  const Result& result = scene.result();
  caption(area, "Each source line over the whole grid, counting a byte once for each lane that asks for it");
  const auto moved_by = [](const Counts& counts) { return lessons::measure("sectors").of(counts) * sector_bytes; };
  double most = 1;
  for (const auto& [line, counts] : result.lines) most = std::max(most, moved_by(counts));

  ImGui::SetCursorScreenPos(area.min);
  ImGui::BeginChild("lines", {area.size().x, std::max(area.size().y, 1.F)});
  {
    const ScopedFont font(Face::regular, 14);
    ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(2));
    for (const auto& [line, counts] : result.lines) {
      if (!uses_memory(counts)) continue;
      const ImVec2 at = ImGui::GetCursorScreenPos();
      const float width = ImGui::GetContentRegionAvail().x;
      const bool shown = scene.focus && result.instruction_at(*scene.focus).source == line;
      if (ImGui::Selectable(fmt::format("##{}:{}", line.file, line.line).c_str(), shown, 0, {0, px(19)}) && scene.live)
        scene.session.select_line(line);
      if (!ImGui::IsItemVisible()) continue;
      draw_text(at + ImVec2(px(4), px(10)), fitted(result.line_name(line), px(70)), colors().text, {0, 0.5F});
      const float room = width * (width > px(600) ? 0.36F : 0.12F);
      const Rect bar{at + ImVec2(px(78), px(4)),
                     at + ImVec2(px(78) + room * static_cast<float>(moved_by(counts) / most), px(15))};
      ImGui::GetWindowDrawList()->AddRectFilled(bar.min, bar.max, with_alpha(wasted_color, 0.45F));
      draw_hatch(bar, wasted_color);
      ImGui::GetWindowDrawList()->AddRectFilled(
          bar.min,
          {bar.min.x + bar.size().x * static_cast<float>(lessons::measure("bytes_used").of(counts)) / 100, bar.max.y},
          used_color);
      draw_text(at + ImVec2(px(90) + room, px(10)), fitted(summary_of(counts, moved_by(counts)), width - room - px(90)),
                counts.local_requests > 0 ? colors().warning : colors().muted, {0, 0.5F});
    }
    ImGui::PopStyleVar();
  }
  ImGui::EndChild();
}

}  // namespace

void MemoryView::draw(const Scene& scene) {
  const Result& result = scene.result();
  if (!scene.focus) {
    scene.say("The selected block makes no request to global, constant or local memory.", Tone::muted);
    return empty_state("No request to show", "Choose another block in the Divergence or Grid view.");
  }
  const MachineRequest request = result.request_at(*scene.focus);
  say(scene, request);
  std::vector<LegendEntry> entries{{"bytes that lanes use", used_color},
                                   {"moved, but not used", wasted_color, Swatch::hatched},
                                   {"not moved", colors().raised},
                                   {"cache line: 4 sectors of 32 bytes", colors().muted, Swatch::outlined}};
  if (request.space != ptx::Space::global)
    entries.back().label = request.space == ptx::Space::local ? "place in each thread's own memory" : "one pass";
  if (result.access_at(*scene.focus)->faulted != 0) entries.push_back({"bad address", colors().bad});
  Rect area = reserve_picture(entries);
  area.min += ImVec2(px(1), px(4));
  area.max.x -= px(1);

  const auto rows = std::ranges::count_if(result.lines, [](const auto& line) { return uses_memory(line.second); });
  const float split = std::round(area.max.y - std::min(px(22) + px(21) * rows, area.size().y * 0.42F));
  Rect top{area.min, {area.max.x, split - px(8)}};
  caption(top, fmt::format("Lanes of warp {} of block {}, {} bytes each", result.log().steps[*scene.focus].warp,
                           format_place(result.launch().grid, result.log().block), request.bytes));
  draw_request(scene, request, top);
  draw_lines(scene, {{area.min.x, split}, area.max});
}

}  // namespace warpscope::ui
