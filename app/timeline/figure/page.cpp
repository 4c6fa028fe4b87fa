#include "timeline/figure/page.hpp"

#include <fmt/format.h>

#include <ranges>

#include "timeline/text.hpp"

namespace warpscope::timeline {
namespace {

constexpr float body_size = 14;
constexpr float line_height = 20;

/// Lines of text and legend keys, set downwards from the top of an area.
class Column {
 public:
  Column(Drawing& drawing, const DrawingStyle& style, const Area& area)
      : drawing_(drawing), style_(style), area_(area) {}

  float y() const { return area_.top; }
  void skip(float length) { area_.top += px(length); }

  void heading(const std::string& title, const std::string& source, Color source_color) {
    constexpr float title_size = 22;
    const std::string right = style_.fit(source, area_.width() * 0.6F, body_size, true);
    const float room = area_.width() - style_.measure(right, body_size, true) - px(16);
    drawing_.labels.push_back(
        {{area_.left, y() + px(14)}, style_.fit(title, room, title_size, true), style_.text, title_size, 0, true});
    drawing_.labels.push_back({{area_.right, y() + px(16)}, right, source_color, body_size, 1, true});
    skip(32);
  }

  /// Wrapped at spaces, in at most two lines.
  void paragraph(std::string_view text, Color color, float size = body_size, float indent = 0) {
    const float width = area_.width() - indent;
    for (int line = 0; line < 2 && !text.empty(); ++line) {
      std::string fitting = style_.fit(text, width, size);
      const std::size_t space = fitting.rfind(' ');
      const bool wraps = line == 0 && fitting.ends_with("…") && space != std::string::npos;
      if (wraps) fitting.resize(space);
      text = wraps ? text.substr(space + 1) : "";
      drawing_.labels.push_back({{area_.left + indent, y() + px(line_height) / 2}, std::move(fitting), color, size});
      skip(line_height);
    }
  }

  void cause(const Cause& cause) {
    const std::string lead =
        fmt::format("{} costs {}.", dashed_name(cause.kind), format_time(static_cast<double>(cause.cost_ns)));
    drawing_.labels.push_back({{area_.left, y() + px(line_height) / 2}, lead, style_.warning, body_size, 0, true});
    paragraph(cause.message(), style_.text, body_size, style_.measure(lead, body_size, true) + px(8));
  }

  void legend(const std::vector<Key>& keys) {
    for (float x = area_.left; const Key& key : keys) {
      const float width = px(18) + style_.measure(key.label, body_size, false);
      if (x > area_.left && x + width > area_.right) {
        x = area_.left;
        skip(line_height);
      }
      Drawing::Box& box = drawing_.boxes.emplace_back(key.sample);
      box.area = {x, y() + px(4), x + px(12), y() + px(16)};
      drawing_.labels.push_back({{x + px(18), box.area.middle()}, key.label, style_.muted, body_size});
      x += width + px(18);
    }
    skip(line_height);
  }

 private:
  float px(float length) const { return length * style_.scale; }

  Drawing& drawing_;
  const DrawingStyle& style_;
  Area area_;
};

/// Returns where it ends.
float draw_footer(Drawing& drawing, const Scene& scene, const DrawingStyle& style, const Area& area) {
  constexpr std::size_t most_causes = 3;
  constexpr std::size_t most_notes = 2;
  const Sheet& subject = *scene.sheets.front();
  Column column(drawing, style, area);
  column.skip(6);
  column.legend(legend_keys(scene, style));
  column.skip(6);
  if (const Cause* chosen = subject.find_cause(scene.cause)) {
    column.cause(*chosen);
  } else {
    for (const Cause& cause : subject.explanation.causes | std::views::take(most_causes)) column.cause(cause);
  }
  for (const std::string& note : subject.explanation.notes | std::views::take(most_notes))
    column.paragraph(note, style.muted, 13);
  return column.y();
}

}  // namespace

Drawing draw_page(const Scene& scene, const DrawingStyle& style, float width, float height) {
  const Sheet& subject = *scene.sheets.front();
  const float margin = 28 * style.scale;
  Area area{margin, margin * 0.75F, width - margin, height - margin * 0.75F};
  Drawing drawing;

  Column header(drawing, style, area);
  header.heading(subject.trace.title, provenance(subject.trace),
                 subject.trace.source == Source::measured ? style.good : style.warning);
  header.paragraph(subject.trace.parameters, style.muted);
  header.skip(4);
  header.paragraph(fmt::format("{} Overlap {:.0f}%, GPU idle {:.0f}%.", subject.explanation.summary,
                               subject.explanation.overlap_percent, subject.explanation.idle_percent),
                   style.text, 16);
  header.skip(12);

  Drawing trial;
  const float footer_height = draw_footer(trial, scene, style, area) - area.top;
  if (area.bottom - footer_height - header.y() < height / 4) {  // Too small for words: the chart has it all.
    drawing = {};
    Column title(drawing, style, area);
    title.paragraph(provenance(subject.trace), style.muted);
    draw_chart(drawing, scene, style, {area.left, title.y(), area.right, area.bottom});
    return drawing;
  }
  const Chart chart =
      draw_chart(drawing, scene, style, {area.left, header.y(), area.right, area.bottom - footer_height});
  area.top = chart.plot.bottom + 24 * style.scale;
  draw_footer(drawing, scene, style, area);
  return drawing;
}

}  // namespace warpscope::timeline
