#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "timeline/figure/drawing.hpp"

namespace warpscope::timeline {

/// A stretch of time in nanoseconds from each sheet's first operation.
struct Window {
  double from_ns = 0;
  double to_ns = 1;

  double length_ns() const { return to_ns - from_ns; }
};

/// What to show, and how.
struct Scene {
  /// One above the other, on one axis: the subject, then a prediction or a what-if.
  std::vector<std::shared_ptr<const Sheet>> sheets;
  Grouping grouping = Grouping::stream;
  /// By default, everything.
  std::optional<Window> window;
  /// Rows before this one are scrolled away.
  std::size_t first_row = 0;

  /// These dim all else: a cause of the first sheet; names that match a search, by sheet and name.
  Reason cause = Reason::nothing;
  std::vector<std::vector<bool>> matches;
  bool critical_path = false;
  /// From every call on show to its work. Those of `selection` are always drawn.
  bool arrows = false;
  std::optional<Item> selection;

  Window whole() const;
  Window shown() const { return window.value_or(whole()); }
  /// Keeps the moment `anchor_ns` where it is. `factor` below 1 zooms in.
  void zoom(double anchor_ns, double factor);
  void pan(double by_ns);
  /// Marks the names that contain `text`, in any case. Empty text ends the search.
  void search(std::string_view text);
  /// Selects the next or previous item: a match during a search, else an operation in the selection's stream.
  void step_selection(int direction);
  /// Where an item lies on the axis.
  Window window_of(const Item& item) const;
};

/// A title, then facts as name and value.
struct ItemFacts {
  std::string title;
  std::vector<std::pair<std::string, std::string>> facts;
};
ItemFacts describe_item(const Scene& scene, const Item& item);

}  // namespace warpscope::timeline
