#pragma once

#include <string>

#include "ui/views/scene.hpp"

namespace warpscope::ui {

/// What the user has chosen to sweep and to plot.
struct SweepChoice {
  /// A name of Setup::set; empty for block shapes.
  std::string name;
  SweepRange range;
  std::size_t measure = 0;
  /// What the trials on show varied.
  std::string swept;
};

/// Block shapes or one parameter against a count and, on a GPU, the kernel's own time. A click goes to a trial.
class SweepView final : public KernelView {
 public:
  explicit SweepView(const SweepChoice& choice) : choice_(choice) {}
  void draw(const Scene& scene) override;

 private:
  const SweepChoice& choice_;
};

void start_sweep(Session& session, SweepChoice& choice);

/// The row of controls below it.
void draw_sweep_tools(Session& session, SweepChoice& choice);

}  // namespace warpscope::ui
