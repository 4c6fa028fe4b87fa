#pragma once

#include <fmt/format.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "lessons/formula.hpp"
#include "ui/model/arrays.hpp"
#include "ui/model/session.hpp"
#include "ui/views/parts.hpp"

namespace warpscope::ui {

using lessons::prose;

/// What a view draws: the current result, or the pinned one beside it.
struct Scene {
  Session& session;
  std::shared_ptr<const Result> shared;
  Selection selection;
  std::optional<std::uint32_t> focus;
  /// Only the current result's picture changes the selection.
  bool live = true;

  static Scene current(Session& session);
  static Scene pinned(Session& session);

  const Result& result() const { return *shared; }
  /// The selected warp and lane; where they are open, those of the step in focus.
  std::uint32_t warp() const;
  std::uint32_t lane() const;
  /// Draws the view's sentence, unless there is a failure to tell instead.
  void say(std::string_view sentence, Tone tone) const;
};

/// One tab of the large panel. It fills the current window with a sentence, a picture and a legend.
class KernelView {
 public:
  virtual ~KernelView() = default;
  virtual void draw(const Scene& scene) = 0;
};

/// A thread's place in its block and warp, and its index arithmetic with the numbers filled in.
void explain_thread(const Launch& launch, std::uint64_t block, std::uint32_t thread);

/// The 32 lanes of a request, side by side in `row`. Returns the lane under the pointer.
std::optional<std::uint32_t> draw_lanes(const Scene& scene, Rect row, std::uint32_t mask,
                                        const std::function<ImU32(std::uint32_t)>& color_of);
/// A curve down from a lane of that row.
void draw_wire(Rect row, std::uint32_t lane, ImVec2 to, ImU32 color, bool strong);

}  // namespace warpscope::ui
