#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "ui/kit/widgets.hpp"

/// Pieces of layout, input and wording that views and panels share. They know nothing of kernels.
namespace warpscope::ui {

/// Takes the room above a legend, and draws that legend.
Rect reserve_picture(std::span<const LegendEntry> entries);

/// An invisible control over `area`, marked as `name`. Returns whether the pointer is on it.
bool pointer_area(const char* name, Rect area);
/// Whether the last item was clicked without being dragged.
bool item_clicked();

/// What the wheel, a drag of the last item and the keys W, S, A, D and F ask of a picture in this frame.
struct Steering {
  /// Above 0 zooms in.
  float notches = 0;
  ImVec2 drag;
  /// For how long the user has looked to the right; below 0, to the left.
  float pan_seconds = 0;
  bool fits = false;
};
Steering read_steering(bool hovered);

/// A heading and a message, marked as "finding/INDEX". Returns whether they were clicked.
bool finding_card(std::size_t index, std::string_view title, std::string_view message, Tone tone);

/// A tooltip at the pointer, in the ordinary face.
void tooltip(const std::function<void()>& contents);

/// A caption in the top left corner of `area`, which shrinks to what is below it.
void caption(Rect& area, std::string_view words);

/// "12.5%"
std::string percent(double part, double whole);
/// A sentence from a message that starts in lower case.
std::string as_sentence(std::string message);

}  // namespace warpscope::ui
