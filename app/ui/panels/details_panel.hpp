#pragma once

#include <memory>
#include <optional>

#include "ui/panels/selection_details.hpp"

namespace warpscope::ui {

/// Tabs beside the source: the selection worked out, the counts (against the pinned ones), the findings, and each
/// lane's access and the shared memory at the step in focus.
class DetailsPanel {
 public:
  enum class Tab : std::uint8_t { selection, counts, findings, lanes, shared };

  explicit DetailsPanel(Session& session) : session_(session) {}
  void draw();

 private:
  void draw_shared(const Scene& scene);

  Session& session_;
  SelectionDetails selection_;
  Tab tab_ = Tab::selection;
  /// An error, or something that the kernel printed.
  bool had_news_ = false;
  bool had_pin_ = false;

  std::size_t shared_array_ = 0;
  std::weak_ptr<const Result> replayed_;
  std::uint32_t replayed_step_ = 0;
  SharedMemory shared_;
};

}  // namespace warpscope::ui
