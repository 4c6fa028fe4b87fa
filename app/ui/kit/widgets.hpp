#pragma once

#include <cstdint>
#include <initializer_list>
#include <magic_enum/magic_enum.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/counted.hpp"
#include "ui/kit/gui.hpp"

/// Small shared pieces of interface. All text is shown as it is, never read as a format. Each control is marked
/// (Gui::mark) under its label; as in ImGui, what follows "##" in a label is not shown.
namespace warpscope::ui {

// Text.

/// One line.
void text(std::string_view words, Tone tone = Tone::plain);
/// Wrapped at `width`, by default at the panel's edge.
void paragraph(std::string_view words, Tone tone = Tone::plain, float width = 0);
/// A small heading over a group of controls or facts.
void section(std::string_view title);
/// The sentence that says what a picture means right now, behind a bar in the tone's colour.
void headline(std::string_view sentence, Tone tone = Tone::accent);
/// A wrapped message in a tinted box.
void callout(std::string_view message, Tone tone);
/// A word or two in a pill: "predicted", "partial".
void badge(std::string_view words, Tone tone);
/// A row with a muted name and a value.
void fact(std::string_view name, std::string_view value, Tone tone = Tone::plain);
/// A tooltip for the last item.
void hint(std::string_view words);
/// Fills the rest of the panel: what is missing, and what to do next.
void empty_state(std::string_view title, std::string_view next_step);

/// 1234567 as "1,234,567".
std::string grouped(std::uint64_t number);

// Controls. Each returns true when the user changed or pressed it.

struct Range {
  double min = 0;
  double max = 1;
  /// Values are min + a multiple of it; 0 for any value, to three digits.
  double step = 1;
  /// Powers of two then attract the knob.
  bool logarithmic = false;
  /// A typed value may lie outside the range and between the steps.
  bool open = false;
};

/// A row with a label, a track and a box to type in. Arrow keys step it while the pointer is on it.
bool slider(std::string_view label, double& value, const Range& range);
template <typename Number>
bool slider(std::string_view label, Number& value, const Range& range) {
  auto real = static_cast<double>(value);
  if (!slider(label, real, range)) return false;
  value = static_cast<Number>(real);
  return true;
}

/// A row with a label and one of several options: side by side where they fit, else in a drop-down list.
/// Options are marked as "label/option".
bool choice(std::string_view label, std::size_t& chosen, std::span<const std::string> options);
/// The same without the label's column, as wide as it needs to be.
bool segments(std::string_view id, std::size_t& chosen, std::span<const std::string> options);
bool dropdown(std::string_view id, std::size_t& chosen, std::span<const std::string> options, float width = 0);

/// An enumeration's names, with spaces for underscores.
std::string spaced(std::string_view name);
template <typename Enum>
bool choice(std::string_view label, Enum& value) {
  std::vector<std::string> options;
  for (const std::string_view name : magic_enum::enum_names<Enum>()) options.push_back(spaced(name));
  std::size_t chosen = *magic_enum::enum_index(value);
  if (!choice(label, chosen, options)) return false;
  value = magic_enum::enum_value<Enum>(chosen);
  return true;
}

bool toggle(std::string_view label, bool& value);
/// `primary` is for the one action that a panel suggests.
bool button(std::string_view label, bool primary = false);
/// Starts a row with a label; the next item gets the rest of the width.
void row_label(std::string_view label);
/// Names the last item for Gui::marks.
void mark_item(std::string_view name);
/// False while a control, such as a slider under the pointer, uses the key.
bool key_is_free(ImGuiKey key);
/// Keeps the next item, `width` wide, on this line if it fits.
void same_line_if_fits(float width, float gap = -1);

// Legends and drawing.

enum class Swatch : std::uint8_t { filled, hatched, outlined, ramp, dot, triangle };

struct LegendEntry {
  std::string label;
  ImU32 color = 0;
  Swatch swatch = Swatch::filled;
  /// A ramp is viridis from `label` to this.
  std::string high;
};

/// Entries side by side, wrapping. `legend_height` is the room that they need at the present width.
void legend(std::span<const LegendEntry> entries);
float legend_height(std::span<const LegendEntry> entries);

void draw_hatch(Rect rect, ImU32 color);
/// `anchor` (0 to 1 on each axis) is the point of the text that lands on `at`.
void draw_text(ImVec2 at, std::string_view words, ImU32 color, ImVec2 anchor = {0, 0});
ImVec2 text_size(std::string_view words);
/// `words`, cut with an ellipsis to at most `width`.
std::string fitted(std::string_view words, float width);

}  // namespace warpscope::ui
