#include "timeline/figure/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/counted.hpp"
#include "timeline/text.hpp"

namespace warpscope::timeline {
namespace {

// Lengths are in pixels at 100% scale.
constexpr float text_size = 13;
constexpr float axis_height = 22;
constexpr float caption_height = 22;
constexpr float least_row_height = 12;
constexpr float most_row_height = 80;
constexpr float most_host_row_height = 40;
/// Neighbours narrower than this are drawn as one counted box.
constexpr float fold_width = 3;
constexpr std::size_t most_arrows = 400;

constexpr Color rgb(std::uint32_t hex) { return 0xFF000000 | (hex & 0xFF) << 16 | (hex & 0xFF00) | hex >> 16; }

/// By OperationKind, from Okabe and Ito's palette.
constexpr std::array operation_colors{rgb(0x1FB98B), rgb(0x56B4E9), rgb(0xE69F00),
                                      rgb(0xCC79A7), rgb(0xCC79A7), rgb(0xF0E442)};
constexpr Color call_color = rgb(0x9AA3B0);
constexpr Color blocked_color = rgb(0xD55E00);
constexpr Color dark_ink = rgb(0x10141A);

Drawing::Box operation_look(OperationKind kind, bool pageable) {
  const Color fill = operation_colors.at(static_cast<std::size_t>(kind));
  return {.fill = fill, .hatch = pageable ? blend(fill, dark_ink, 0.3F) : 0};
}
Drawing::Box blocked_look(const DrawingStyle& style) {
  return {.fill = blend(style.background, blocked_color, 0.2F), .hatch = blend(style.background, blocked_color, 0.45F)};
}
Drawing::Box range_look(const DrawingStyle& style) { return {.fill = blend(style.background, rgb(0x7C83D6), 0.4F)}; }

/// In row heights. Host rows are thinner, and a row of many lanes shares less for each.
float weight_of(const Row& row) {
  const auto lanes = static_cast<float>(row.lanes.size());
  if (row.kind == ItemKind::operation) return std::max(1.15F, 0.6F * lanes);
  return row.kind == ItemKind::call ? 1 : std::max(1.F, 0.5F * lanes);
}

class ChartMaker {
 public:
  ChartMaker(Drawing& drawing, const Scene& scene, const DrawingStyle& style, const Area& area)
      : drawing_(drawing), scene_(scene), style_(style), area_(area), window_(scene.shown()) {}

  Chart draw() {
    // No more rows than could ever fit are looked at.
    const auto most_rows = static_cast<std::size_t>(std::max(area_.height(), 0.F) / px(least_row_height)) + 1;
    std::vector<std::vector<const Row*>> rows;
    float label_width = px(40);
    float weight = 0;
    for (const auto& sheet : scene_.sheets) {
      std::vector<const Row*>& list = rows.emplace_back();
      for (std::size_t at = first_row(*sheet); at < row_count(*sheet) && list.size() < most_rows; ++at) {
        list.push_back(&row_at(*sheet, at));
        label_width = std::max(label_width, style_.measure(list.back()->label, text_size, false));
        weight += weight_of(*list.back());
      }
    }
    const float caption = rows.size() > 1 ? px(caption_height) : 0;
    chart_.plot = {std::floor(area_.left + std::min(label_width, area_.width() / 5) + px(12)), area_.top, area_.right,
                   area_.bottom - px(axis_height)};
    if (chart_.plot.width() < 1 || chart_.plot.height() < 1) return chart_;
    const float room = chart_.plot.height() - caption * static_cast<float>(rows.size());
    row_height_ = std::clamp(room / std::max(weight, 1.F), px(least_row_height), px(most_row_height));

    float y = area_.top;
    for (sheet_ = 0; sheet_ < rows.size(); ++sheet_) {
      if (caption > 0) draw_caption(y + caption / 2);
      float own_weight = 0;
      for (const Row* row : rows[sheet_]) own_weight += weight_of(*row);
      y = draw_rows(rows[sheet_], y + caption, y + caption + room * own_weight / std::max(weight, 1.F));
    }
    chart_.plot.bottom = std::min(chart_.plot.bottom, std::ceil(y + px(2)));
    draw_axis();
    return chart_;
  }

 private:
  float px(float length) const { return length * style_.scale; }
  const Sheet& sheet() const { return *scene_.sheets[sheet_]; }
  const std::vector<Row>& device_rows(const Sheet& of) const {
    return scene_.grouping == Grouping::stream ? of.stream_rows : of.engine_rows;
  }
  std::size_t row_count(const Sheet& of) const { return of.host_rows.size() + device_rows(of).size(); }
  std::size_t first_row(const Sheet& of) const {
    return std::min(scene_.first_row, std::max<std::size_t>(row_count(of), 1) - 1);
  }
  /// The host comes first, unless it has so many threads that they would push the GPU out of sight.
  const Row& row_at(const Sheet& of, std::size_t at) const {
    constexpr std::size_t most_leading_rows = 8;
    const bool host_first = of.host_rows.size() <= most_leading_rows;
    const std::vector<Row>& first = host_first ? of.host_rows : device_rows(of);
    return at < first.size() ? first[at] : (host_first ? device_rows(of) : of.host_rows)[at - first.size()];
  }

  float unit_height(const Row& row) const {
    return row.kind == ItemKind::operation ? row_height_ : std::min(row_height_, px(most_host_row_height));
  }

  float x_of(double axis_ns) const {
    return chart_.plot.left +
           static_cast<float>(std::clamp((axis_ns - window_.from_ns) / window_.length_ns(), 0.0, 1.0)) *
               chart_.plot.width();
  }
  double on_axis(std::int64_t ns) const { return static_cast<double>(ns - sheet().explanation.span.start_ns); }
  bool in_window(std::int64_t ns) const { return on_axis(ns) >= window_.from_ns && on_axis(ns) <= window_.to_ns; }

  void draw_axis() {
    const double wanted = window_.length_ns() * px(90) / chart_.plot.width();
    const double power = std::pow(10.0, std::floor(std::log10(std::max(wanted, 1.0))));
    const double step = power * (wanted <= power ? 1 : wanted <= 2 * power ? 2 : wanted <= 5 * power ? 5 : 10);
    const double reach = std::max(std::abs(window_.from_ns), std::abs(window_.to_ns));
    const int unit = std::clamp(static_cast<int>(std::log10(std::max(reach, 1.0))) / 3, 0, 3);
    const int decimals = std::max(0, 3 * unit - static_cast<int>(std::floor(std::log10(step) + 1e-9)));
    const Area& plot = chart_.plot;
    drawing_.lines.push_back({{plot.left, plot.bottom}, {plot.right, plot.bottom}, style_.muted, px(1)});
    float free_from = area_.left;
    for (auto tick = static_cast<std::int64_t>(std::ceil(window_.from_ns / step)); tick * step <= window_.to_ns;
         ++tick) {
      const float x = std::round(x_of(tick * step));
      drawing_.lines.push_back({{x, plot.bottom}, {x, plot.bottom + px(4)}, style_.muted, px(1)});
      for (const Area& band : bands_) drawing_.lines.push_back({{x, band.top}, {x, band.bottom}, style_.grid, px(1)});
      std::string text = tick == 0 ? "0"
                                   : fmt::format("{:.{}f} {}", tick * step / std::pow(1000.0, unit), decimals,
                                                 std::array{"ns", "µs", "ms", "s"}.at(unit));
      const float half = style_.measure(text, text_size, false) / 2;
      if (x - half < free_from || x + half > plot.right) continue;
      free_from = x + half + px(8);
      drawing_.labels.push_back({{x, plot.bottom + px(14)}, std::move(text), style_.muted, text_size, 0.5F});
    }
  }

  void draw_caption(float y) {
    const Trace& trace = sheet().trace;
    const std::string own_title = trace.title == scene_.sheets[0]->trace.title ? "" : trace.title + ": ";
    std::string text = fmt::format("{}{}, {}", own_title, dashed_name(trace.source),
                                   format_time(static_cast<double>(sheet().explanation.total_ns())));
    text[0] = static_cast<char>(std::toupper(text[0]));
    drawing_.labels.push_back({{area_.left, y},
                               style_.fit(text, area_.width(), text_size, true),
                               trace.source == Source::measured ? style_.good : style_.warning,
                               text_size,
                               0,
                               true});
  }

  float draw_rows(const std::vector<const Row*>& rows, float top, float bottom) {
    const std::size_t remaining = row_count(sheet()) - first_row(sheet());
    const std::size_t first_box = drawing_.boxes.size();
    float y = top;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const float footer = at + 1 < remaining ? px(least_row_height) : 0;
      const float height =
          std::min(weight_of(*rows[at]) * unit_height(*rows[at]), at == 0 ? bottom - y - footer : HUGE_VALF);
      if (y + height + footer > bottom + 1 || height < 1) {
        chart_.rows_left = std::max(chart_.rows_left, remaining - at);
        drawing_.labels.push_back({{chart_.plot.left, y + px(least_row_height) / 2},
                                   counted(remaining - at, "more row"),
                                   style_.muted,
                                   text_size});
        bands_.push_back({0, top, 0, y});
        draw_arrows(first_box);
        return y + px(least_row_height);
      }
      draw_row(*rows[at], {chart_.plot.left, std::round(y), chart_.plot.right, std::round(y + height)});
      y += height;
    }
    bands_.push_back({0, top, 0, y});
    draw_arrows(first_box);
    return y;
  }

  void draw_row(const Row& row, const Area& band) {
    const bool on_host = row.kind != ItemKind::operation;
    drawing_.labels.push_back({{area_.left, band.middle()},
                               style_.fit(row.label, band.left - area_.left - px(8), text_size),
                               on_host ? style_.muted : style_.text,
                               text_size});
    drawing_.lines.push_back({{area_.left, band.top}, {band.right, band.top}, style_.grid, px(1)});
    const float margin = std::min(unit_height(row) * (row.kind == ItemKind::call ? 0.2F : 0.13F), band.height() / 4);
    const float lane_height = (band.height() - 2 * margin) / static_cast<float>(row.lanes.size());
    for (float top = band.top + margin; const auto& lane : row.lanes) {
      const float gap = row.lanes.size() > 1 && lane_height > px(4) ? px(1) : 0;
      draw_lane(row.kind, lane, std::round(top), std::round(top + lane_height - gap));
      top += lane_height;
    }
  }

  void draw_lane(ItemKind kind, std::span<const std::uint32_t> lane, float top, float bottom) {
    const auto span = [&](std::uint32_t index) -> const Span& { return sheet().span_of(kind, index); };
    const auto skip_to = [&](double axis_ns) {
      const auto ended = [&](std::uint32_t index) { return on_axis(span(index).end_ns) < axis_ns; };
      std::size_t reach = 1;
      while (reach < lane.size() && ended(lane[reach])) reach *= 4;
      const auto near = lane.first(std::min(reach, lane.size()));
      return static_cast<std::size_t>(std::partition_point(near.begin(), near.end(), ended) - near.begin());
    };
    const double fold_ns = window_.length_ns() * px(fold_width) / chart_.plot.width();
    lane = lane.subspan(skip_to(window_.from_ns));
    // Only a lane of overlapping items could need more boxes than this.
    for (auto budget = static_cast<int>(chart_.plot.width()); budget > 0 && !lane.empty(); --budget) {
      const double from_ns = on_axis(span(lane[0]).start_ns);
      if (from_ns > window_.to_ns) return;
      const auto items = lane.first(std::max<std::size_t>(skip_to(from_ns + fold_ns), 1));
      const float left = std::min(x_of(from_ns), chart_.plot.right - px(1));
      const float right = x_of(on_axis(span(items.back()).end_ns));
      draw_box(kind, items, {left, top, std::max(right - (right - left > px(6) ? px(1) : 0), left + px(1)), bottom});
      lane = lane.subspan(items.size());
    }
  }

  bool stands_out(ItemKind kind, std::uint32_t index) const {
    if (!scene_.matches.empty()) return scene_.matches[sheet_][sheet().name_of(kind, index)];
    const Cause* cause = sheet_ == 0 ? sheet().find_cause(scene_.cause) : nullptr;
    if (cause == nullptr) return true;
    if (kind == ItemKind::operation) return cause->involved[index];
    return cause->kind == Reason::launch_bound ||
           (kind == ItemKind::call &&
            std::ranges::count(sheet().explanation.costs.schedule.call_edges[index], cause->kind, &Edge::reason) > 0);
  }

  std::string label_of(ItemKind kind, std::uint32_t index, float width) const {
    const std::string& name = sheet().trace.names[sheet().name_of(kind, index)];
    if (kind != ItemKind::operation) return style_.fit(name, width, text_size);
    const Work& work = sheet().trace.work_of(index);
    if (work.kind == OperationKind::kernel) return style_.fit(short_name(name), width, text_size);
    const std::string word =
        std::array{"", "In", "Out", "Copy", "Set", "Callback"}.at(static_cast<std::size_t>(work.kind));
    for (const std::string& text : {work.bytes > 0 ? word + ' ' + format_bytes(work.bytes) : word, word})
      if (style_.measure(text, text_size, false) <= width) return text;
    return {};
  }

  void draw_box(ItemKind kind, std::span<const std::uint32_t> items, const Area& area) {
    // A folded box takes its look from a sample of its items, and is paler the less of it they fill.
    constexpr std::size_t most_samples = 8;
    const std::size_t samples = std::min(items.size(), most_samples);
    std::uint32_t longest = items[0];
    double sampled_ns = 0;
    bool lit = false;
    for (std::size_t sample = 0; sample < samples; ++sample) {
      const std::uint32_t index = items[sample * items.size() / samples];
      const std::int64_t ns = sheet().span_of(kind, index).duration_ns();
      if (ns > sheet().span_of(kind, longest).duration_ns()) longest = index;
      sampled_ns += static_cast<double>(ns);
      lit = lit || stands_out(kind, index);
    }
    const double filled =
        sampled_ns / samples * items.size() / (window_.length_ns() * area.width() / chart_.plot.width());

    const bool solid = kind == ItemKind::operation || (kind == ItemKind::call && !sheet().blocks(longest));
    Drawing::Box box = kind == ItemKind::range ? range_look(style_)
                       : solid                 ? Drawing::Box{.fill = call_color}
                                               : blocked_look(style_);
    if (kind == ItemKind::operation)
      box = operation_look(sheet().trace.work_of(longest).kind, sheet().trace.work_of(longest).is_pageable_copy());
    const float strength =
        (lit ? 1 : 0.25F) * (items.size() > 1 ? static_cast<float>(std::clamp(0.4 + filled, 0.0, 1.0)) : 1);
    box.fill = blend(style_.background, box.fill, strength);
    box.hatch = box.hatch != 0 && area.width() > px(fold_width) ? blend(style_.background, box.hatch, strength) : 0;
    box.area = area;
    box.item = {sheet_, kind, items[0], static_cast<std::uint32_t>(items.size())};
    if (scene_.critical_path && kind == ItemKind::operation && sheet().on_critical_path[longest])
      box.outline = style_.text;
    if (scene_.selection == box.item) box.outline = style_.accent;
    drawing_.boxes.push_back(box);

    if (area.width() < px(16) || area.height() < px(text_size - 2)) return;
    const Color ink = !lit ? style_.muted : solid ? dark_ink : style_.text;
    drawing_.labels.push_back({{(area.left + area.right) / 2, area.middle()},
                               label_of(kind, items[0], area.width() - px(4)),
                               ink,
                               text_size,
                               0.5F});
  }

  /// From calls to their work, and to the selection from what it waited for.
  void draw_arrows(std::size_t first_box) {
    if (!scene_.arrows && !scene_.selection) return;
    const Trace& trace = sheet().trace;
    const auto boxes = std::span(drawing_.boxes).subspan(first_box);
    const auto find = [&](ItemKind kind, std::uint32_t index) -> const Drawing::Box* {
      const std::int64_t start_ns = sheet().span_of(kind, index).start_ns;
      const auto found = std::ranges::find_if(boxes, [&](const Drawing::Box& box) {
        if (box.item->kind != kind || box.item->count == 1) return box.item->kind == kind && box.item->index == index;
        return kind == ItemKind::call && in_window(start_ns) &&
               trace.calls[box.item->index].thread == trace.calls[index].thread;
      });
      return found == boxes.end() ? nullptr : &*found;
    };
    for (const Drawing::Box& box : boxes) {
      if (box.item->kind != ItemKind::operation || box.item->count > 1) continue;
      const Operation& operation = trace.operations[box.item->index];
      const bool selected = scene_.selection == box.item;
      const bool chosen = selected || scene_.selection == Item{sheet_, ItemKind::call, operation.call};
      if (!in_window(operation.start_ns) || !(chosen || (scene_.arrows && drawing_.arrows.size() < most_arrows)))
        continue;
      if (const auto* call = operation.call != none ? find(ItemKind::call, operation.call) : nullptr)
        drawing_.arrows.push_back({{x_of(on_axis(trace.calls[operation.call].start_ns)), call->area.bottom},
                                   {box.area.left, box.area.top},
                                   chosen ? style_.text : style_.muted,
                                   px(1)});
      const std::uint32_t blocker = sheet().explanation.wait_of(box.item->index).on;
      if (const auto* other = selected && blocker != none ? find(ItemKind::operation, blocker) : nullptr)
        drawing_.arrows.push_back(
            {{std::max(other->area.left, std::min(other->area.right, box.area.left) - px(10)), other->area.middle()},
             {box.area.left + px(2), box.area.middle()},
             style_.text,
             px(1.5F)});
    }
  }

  Drawing& drawing_;
  const Scene& scene_;
  const DrawingStyle& style_;
  const Area area_;
  const Window window_;
  Chart chart_;
  float row_height_ = 0;
  /// The sheet being drawn, and the heights that each has taken.
  std::size_t sheet_ = 0;
  std::vector<Area> bands_;
};

}  // namespace

Chart draw_chart(Drawing& drawing, const Scene& scene, const DrawingStyle& style, const Area& area) {
  return ChartMaker(drawing, scene, style, area).draw();
}

std::vector<Key> legend_keys(const Scene& scene, const DrawingStyle& style) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(scene.sheets, [&](const auto& sheet) { return test(*sheet); });
  };
  std::vector<Key> keys;
  using enum OperationKind;
  for (const auto& [kind, label] : {std::pair(copy_in, "Copy to the GPU"),
                                    {kernel, "Kernel"},
                                    {copy_out, "Copy to the host"},
                                    {copy_on_device, "Copy or memset on the GPU"},
                                    {callback, "Callback"}})
    if (any([&](const Sheet& sheet) { return sheet.has(kind) || (kind == copy_on_device && sheet.has(memset)); }))
      keys.push_back({label, operation_look(kind, false)});
  if (any([](const Sheet& sheet) { return sheet.has_pageable_copies; }))
    keys.push_back({"Pageable memory", {.hatch = style.muted}});
  if (any([](const Sheet& sheet) { return !sheet.trace.calls.empty(); })) {
    keys.push_back({"Host call", {.fill = call_color}});
    keys.push_back({"Host waits", {.fill = blocked_look(style).fill, .hatch = blocked_color}});
  }
  if (any([](const Sheet& sheet) { return !sheet.trace.ranges.empty(); }))
    keys.push_back({"Host range", range_look(style)});
  if (scene.critical_path) keys.push_back({"Critical path", {.outline = style.text}});
  return keys;
}

}  // namespace warpscope::timeline
