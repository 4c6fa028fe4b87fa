#include "ui/views/banks_view.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ui/views/array_picture.hpp"

namespace warpscope::ui {
namespace {

constexpr ImU32 served_color = category_color(0);
constexpr ImU32 conflict_color = category_color(1);
constexpr ImU32 broadcast_color = category_color(2);

/// A request laid out by pass and bank.
struct Passes {
  MachineRequest request;
  BankCost cost;
  /// The lanes that each bank serves in each pass.
  std::vector<std::array<std::uint32_t, bank_count>> lanes;
  std::array<std::size_t, warp_size> pass_of{};

  explicit Passes(const MachineRequest& made) : request(made), cost(bank_cost(made)), lanes(cost.passes.size()) {
    for (std::size_t pass = 0; pass < lanes.size(); ++pass) {
      for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
        if (!has_lane(cost.passes[pass].lanes, lane)) continue;
        pass_of[lane] = pass;
        for (std::uint32_t word = 0; word < words_per_lane(); ++word)
          lanes[pass][(bank_of(lane) + word) % bank_count] |= 1U << lane;
      }
    }
  }

  std::uint32_t words_per_lane() const { return std::max(request.bytes / bank_bytes, 1U); }
  std::uint32_t bank_of(std::uint32_t lane) const { return request.addresses[lane] / bank_bytes % bank_count; }
  bool is_extra(std::size_t pass) const { return pass > 0 && cost.passes[pass].phase == cost.passes[pass - 1].phase; }
  ImU32 color(std::size_t pass, std::uint32_t bank) const {
    return is_extra(pass) ? conflict_color : std::popcount(lanes[pass][bank]) > 1 ? broadcast_color : served_color;
  }
  ImU32 lane_color(std::uint32_t lane) const { return color(pass_of[lane], bank_of(lane)); }
};

bool is_atomic(const Scene& scene) { return access_verb(scene.result(), *scene.focus) == "atomic"; }

void say(const Scene& scene, const Passes& passes) {
  const Result& result = scene.result();
  const std::string line = result.line_name(result.instruction_at(*scene.focus).source);
  const std::string_view verb = access_verb(result, *scene.focus);
  const std::size_t count = passes.lanes.size();
  const int active = std::popcount(passes.request.mask);
  const std::size_t addresses = units_touched(passes.request, std::max(passes.request.bytes, bank_bytes)).size();
  if (is_atomic(scene) && std::cmp_less(addresses, active)) {
    return scene.say(fmt::format("{}: {} lanes update only {}, and the lanes that meet at one take turns.", line,
                                 active, counted(addresses, "word")),
                     Tone::warning);
  }
  if (count > passes.cost.ideal) {
    std::array<std::uint32_t, bank_count> crowd{};
    std::array<int, bank_count> depth{};
    for (const auto& pass : passes.lanes) {
      for (std::uint32_t bank = 0; bank < bank_count; ++bank) {
        crowd[bank] |= pass[bank];
        depth[bank] += pass[bank] != 0 ? 1 : 0;
      }
    }
    const auto worst = std::ranges::max_element(depth) - depth.begin();
    return scene.say(fmt::format("{}: {} lanes hit bank {}, so this {} takes {} passes instead of {}.", line,
                                 std::popcount(crowd[worst]), worst, verb, count, passes.cost.ideal),
                     Tone::warning);
  }
  if (count > 1) {
    return scene.say(
        fmt::format("{}: at {} bytes per lane this {} needs {} passes, one for each phase, and has no conflict.", line,
                    passes.request.bytes, verb, count),
        Tone::good);
  }
  scene.say(std::cmp_less(addresses, active)
                ? fmt::format("{}: {} lanes share {}; sharing a word is no conflict, so this {} takes 1 pass.", line,
                              active, counted(addresses, "address", "addresses"), verb)
                : fmt::format("{}: {}, so this {} takes 1 pass.", line,
                              active == 1 ? "one lane takes part"
                                          : fmt::format("each of {} lanes has a bank to itself", active),
                              verb),
            Tone::good);
}

void draw_pass_labels(const Passes& passes, Rect table, float height) {
  const ScopedFont font(Face::regular, 12);
  const auto every = std::bit_ceil(static_cast<std::size_t>(std::ceil(px(14) / height)));
  const bool phased = passes.cost.ideal > 1;
  for (std::size_t pass = 0; pass < passes.lanes.size(); ++pass) {
    const float top = table.min.y + pass * height;
    if (pass == 0 || ((pass + 1) % every == 0 && pass >= every))
      draw_text({table.min.x - px(6), top + height / 2}, fmt::format("pass {}", pass + 1), colors().muted, {1, 0.5F});
    if (phased && pass > 0 && !passes.is_extra(pass))
      ImGui::GetWindowDrawList()->AddLine({table.min.x, std::round(top) - 1}, {table.max.x, std::round(top) - 1},
                                          colors().text);
  }
}

void draw_passes(const Scene& scene, const Passes& passes, Rect area) {
  area.min.x += px(50);
  const float width = area.size().x / bank_count;
  const auto count = static_cast<float>(passes.lanes.size());
  const float free = std::max(area.size().y - px(44), px(40));
  const float wires = std::clamp(free - count * px(26), free * 0.26F, px(150));
  const float height = std::min((free - wires) / count, px(26));
  const Rect lanes{area.min, {area.max.x, area.min.y + px(22)}};
  const Rect banks{{area.min.x, std::round(lanes.max.y + wires)},
                   {area.max.x, std::round(lanes.max.y + wires) + px(19)}};
  const Rect table{{area.min.x, banks.max.y + px(3)}, {area.max.x, banks.max.y + px(3) + height * count}};

  std::uint32_t lit = scene.selection.lane ? 1U << scene.lane() : 0;
  if (const auto lane =
          draw_lanes(scene, lanes, passes.request.mask, [&](std::uint32_t each) { return passes.lane_color(each); }))
    lit = 1U << *lane;
  if (pointer_area("passes", table)) {
    const auto pass =
        std::min(static_cast<std::size_t>((ImGui::GetMousePos().y - table.min.y) / height), passes.lanes.size() - 1);
    lit = passes.cost.passes[pass].lanes;
    std::vector<std::uint32_t> served;
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      if (has_lane(lit, lane)) served.push_back(lane);
    }
    tooltip([&] {
      text(fmt::format("Pass {}{} serves {} {}", pass + 1,
                       passes.cost.ideal > 1 ? fmt::format(", in phase {},", passes.cost.passes[pass].phase + 1) : "",
                       served.size() == 1 ? "lane" : "lanes", fmt::join(served, " ")));
    });
  }
  for (const bool strong : {false, true}) {
    for (std::uint32_t lane = 0; lane < warp_size; ++lane) {
      if (!has_lane(passes.request.mask, lane) || has_lane(lit, lane) != strong) continue;
      draw_wire(lanes, lane,
                {banks.min.x + (passes.bank_of(lane) + passes.words_per_lane() / 2.F) * width, banks.min.y},
                passes.lane_color(lane), strong);
    }
  }

  draw_pass_labels(passes, table, height);
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  {
    const ScopedFont font(Face::regular, 12);
    draw_text({lanes.min.x - px(6), lanes.center().y}, "lane", colors().muted, {1, 0.5F});
    draw_text({banks.min.x - px(6), banks.center().y}, "bank", colors().muted, {1, 0.5F});
  }
  const ScopedFont font(Face::regular, width > px(17) ? 12 : 10);
  for (std::uint32_t bank = 0; bank < bank_count; ++bank) {
    const float left = std::round(area.min.x + bank * width);
    const float right = std::round(area.min.x + (bank + 1) * width) - px(1);
    const ImU32 color = viridis(bank / (bank_count - 1.0));
    draw.AddRectFilled({left, banks.min.y}, {right, banks.max.y}, color, px(2));
    if (width >= px(11))
      draw_text({(left + right) / 2, banks.center().y}, fmt::to_string(bank), ink_on(color), {0.5F, 0.5F});
    for (std::size_t pass = 0; pass < passes.lanes.size(); ++pass) {
      const std::uint32_t served = passes.lanes[pass][bank];
      const Rect cell{{left, std::round(table.min.y + pass * height)},
                      {right, std::round(table.min.y + (pass + 1) * height) - (height > 3 ? 1 : 0)}};
      const ImU32 fill = served == 0 ? with_alpha(colors().raised, 0.7F) : passes.color(pass, bank);
      draw.AddRectFilled(cell.min, cell.max, fill);
      if ((served & lit) != 0) draw.AddRect(cell.min, cell.max, colors().text, 0, 0, px(2));
      if (served == 0 || height < px(13) || width < px(11)) continue;
      draw_text(cell.center(),
                std::has_single_bit(served) ? fmt::to_string(std::countr_zero(served))
                                            : fmt::format("×{}", std::popcount(served)),
                ink_on(fill), {0.5F, 0.5F});
    }
  }
}

}  // namespace

void BanksView::draw(const Scene& scene) {
  const Result& result = scene.result();
  if (!scene.focus) {
    const bool elsewhere = result.totals.shared_wavefronts > 0;
    scene.say(elsewhere ? "The selected block makes no shared-memory request."
                        : "This kernel makes no shared-memory request, so it has no bank conflict.",
              Tone::muted);
    return empty_state("No banks to show",
                       elsewhere ? "Choose another block in the Divergence or Grid view."
                                 : "Banks belong to __shared__ arrays. The Memory view shows global loads and stores.");
  }
  const Passes passes(result.request_at(*scene.focus));
  say(scene, passes);
  std::vector<LegendEntry> entries{
      {passes.cost.ideal > 1 ? "first pass of its phase" : "served at once", served_color},
      {"waits for an extra pass", conflict_color},
      {is_atomic(scene) ? "lanes take turns at one word" : "broadcast: lanes share a word", broadcast_color},
      {"bank 0", 0, Swatch::ramp, "31"},
      {"in this request", colors().text, Swatch::dot}};
  const bool roomy = ImGui::GetContentRegionAvail().x > px(640);
  if (!roomy) entries.resize(3);  // The rest is for the array.
  if (result.access_at(*scene.focus)->faulted != 0) entries.push_back({"bad address", colors().bad});
  Rect area = reserve_picture(entries);
  area.min.y += px(4);
  area.max.y -= px(4);

  const LoggedAccess& access = *result.access_at(*scene.focus);
  const std::optional<ArrayInfo> array =
      array_at(result, ptx::Space::shared, access.addresses[std::countr_zero(access.mask) % warp_size]);
  if (array && roomy) {
    Rect side{{area.max.x - std::min(area.size().x * 0.29F, area.size().y), area.min.y}, area.max};
    area.max.x = side.min.x - px(22);
    caption(side, fmt::format("{}, coloured by bank", declared_shape(*array)));
    draw_shared_array(
        scene, *array, side,
        [](std::uint32_t offset) { return viridis(offset / bank_bytes % bank_count / (bank_count - 1.0)); },
        [](std::uint32_t offset) {
          return fmt::format("is word {}, in bank {}", offset / bank_bytes, offset / bank_bytes % bank_count);
        });
  }
  Rect title{area.min + ImVec2(px(50), 0), area.max};
  caption(title, fmt::format("Warp {} of block {}, {} bytes per lane", result.log().steps[*scene.focus].warp,
                             format_place(result.launch().grid, result.log().block), passes.request.bytes));
  draw_passes(scene, passes, {{area.min.x, title.min.y}, area.max});
}

}  // namespace warpscope::ui
