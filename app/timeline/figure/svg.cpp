#include <fmt/format.h>

#include <set>

#include "timeline/figure/page.hpp"

namespace warpscope::timeline {
namespace {

/// XML has no way to hold control characters, nor U+FFFE and U+FFFF.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    switch (letter) {
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '&': result += "&amp;"; break;
      default: result += static_cast<unsigned char>(letter) < ' ' && letter != '\n' ? ' ' : letter;
    }
    if (result.ends_with("\xEF\xBF\xBE") || result.ends_with("\xEF\xBF\xBF")) result.back() = '\xBD';
  }
  return result;
}

std::string hex(Color color) {
  return fmt::format("{:02x}{:02x}{:02x}", color & 0xFF, color >> 8 & 0xFF, color >> 16 & 0xFF);
}

std::string line_element(const Drawing::Line& line) {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="#{}" stroke-width="{:.1f}"/>)"
                     "\n",
                     line.from.x, line.from.y, line.to.x, line.to.y, hex(line.color), line.width);
}

std::string box_element(const Drawing::Box& box, const Scene& scene, float scale) {
  const Area& area = box.area;
  const std::string rect =
      fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="{:.1f}")", area.left, area.top,
                  area.width(), area.height(), area.width() > 6 * scale ? 2 * scale : 0);
  std::string text = "<g>";
  if (box.item) {
    const ItemFacts about = describe_item(scene, *box.item);
    text += "<title>" + escaped(about.title);
    for (const auto& [name, value] : about.facts) text += fmt::format("\n{}: {}", name, escaped(value));
    text += "</title>";
  }
  if (box.fill != 0) text += fmt::format(R"({} fill="#{}"/>)", rect, hex(box.fill));
  if (box.hatch != 0) text += fmt::format(R"svg({} fill="url(#hatch-{})"/>)svg", rect, hex(box.hatch));
  if (box.outline != 0)
    text += fmt::format(R"({} fill="none" stroke="#{}" stroke-width="{:.1f}"/>)", rect, hex(box.outline), 2 * scale);
  return text + "</g>\n";
}

}  // namespace

std::string to_svg(const Drawing& drawing, const Scene& scene, const DrawingStyle& style, float width, float height) {
  std::string svg =
      fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                  R"(font-family="Ubuntu, Helvetica, Arial, sans-serif" xml:space="preserve">)"
                  "\n<title>{2}</title>\n<rect width=\"{0}\" height=\"{1}\" fill=\"#{3}\"/>\n<defs>\n",
                  width, height, escaped(scene.sheets.front()->trace.title), hex(style.background));
  std::set<Color> hatches;
  for (const Drawing::Box& box : drawing.boxes)
    if (box.hatch != 0 && hatches.insert(box.hatch).second)
      svg += fmt::format(
          R"svg(<pattern id="hatch-{0}" width="{1:.1f}" height="{1:.1f}" patternUnits="userSpaceOnUse" )svg"
          R"svg(patternTransform="rotate(45)"><rect width="{2:.1f}" height="{1:.1f}" fill="#{0}"/></pattern>)svg"
          "\n",
          hex(box.hatch), 4.2 * style.scale, style.scale);
  svg += "</defs>\n";
  for (const Drawing::Line& line : drawing.lines) svg += line_element(line);
  for (const Drawing::Box& box : drawing.boxes) svg += box_element(box, scene, style.scale);
  for (const Drawing::Line& arrow : drawing.arrows) {
    svg += line_element(arrow);
    for (const Point barb : barbs(arrow)) svg += line_element({barb, arrow.to, arrow.color, arrow.width});
  }
  for (const Drawing::Label& label : drawing.labels) {
    if (label.text.empty()) continue;
    // A label's size is the height of its line, of which Ubuntu's em is this share.
    const float em = label.size * style.scale * 0.89F;
    const char* anchor = label.align == 0 ? "start" : label.align == 1 ? "end" : "middle";
    svg += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" font-size="{:.1f}" fill="#{}" text-anchor="{}"{}>{}</text>)"
                       "\n",
                       label.at.x, label.at.y + 0.36F * em, em, hex(label.color), anchor,
                       label.bold ? R"( font-weight="500")" : "", escaped(label.text));
  }
  return svg + "</svg>\n";
}

}  // namespace warpscope::timeline
