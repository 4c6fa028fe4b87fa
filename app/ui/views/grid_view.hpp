#pragma once

#include <array>
#include <optional>

#include "render/painter.hpp"
#include "ui/views/scene.hpp"

namespace warpscope::ui {

/// What part of the buffer the Grid view shows. It does not depend on the panel's size, so the pinned result and a
/// saved figure share it.
struct Camera {
  /// As shares of the buffer's width and height.
  std::array<double, 2> center{0.5, 0.5};
  /// 1 fits the whole buffer. `zoom` eases towards `wanted_zoom`, keeping the point under `anchor` still.
  double zoom = 1;
  double wanted_zoom = 1;
  ImVec2 anchor;
  std::uint32_t slice = 0;
  bool borders = true;

  bool is_moving() const { return zoom != wanted_zoom; }
  void fit() { *this = {.slice = slice, .borders = borders}; }
};

/// The buffer on show, element by element.
class GridView final : public KernelView {
 public:
  explicit GridView(Camera& camera) : camera_(camera) {}
  void draw(const Scene& scene) override;

 private:
  Camera& camera_;
  std::optional<render::Painter> painter_;
};

/// The row of controls below it.
void draw_grid_tools(Session& session, Camera& camera);

}  // namespace warpscope::ui
