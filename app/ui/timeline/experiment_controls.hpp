#pragma once

#include <string>
#include <vector>

#include "analyzer/request.hpp"
#include "timeline/experiment.hpp"

namespace warpscope::ui {

/// An experiment's sliders and switches: some on show, the others folded away.
class ExperimentControls {
 public:
  /// By the settings' names. With none that exists, the usual ones are on show.
  explicit ExperimentControls(const std::vector<std::string>& featured = {});

  /// `open_launch` is that of the kernel that the other views show, if there is one. Returns whether the folded
  /// settings are open, for the caller to add to them.
  bool draw(timeline::Experiment& experiment, LaunchRequest* open_launch) const;

 private:
  std::vector<const timeline::Parameter*> featured_;
};

}  // namespace warpscope::ui
