#pragma once

#include <memory>
#include <vector>

#include "ui/model/branches.hpp"
#include "ui/views/scene.hpp"

namespace warpscope::ui {

/// The selection worked out in words and numbers, as suits the current view.
class SelectionDetails {
 public:
  void draw(const Scene& scene);

 private:
  void draw_branches(const Scene& scene);
  void draw_paddings(const Scene& scene, std::uint32_t array);

  std::weak_ptr<const Result> branches_of_;
  std::uint32_t branches_warp_ = 0;
  std::vector<BranchLine> branches_;

  /// What the padding trials were made from.
  Job padded_;
  std::uint32_t padded_array_ = 0;
};

}  // namespace warpscope::ui
