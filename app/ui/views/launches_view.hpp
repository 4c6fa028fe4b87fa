#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/launch_tree.hpp"
#include "ui/views/scene.hpp"

namespace warpscope::ui {

/// The launches that descend from this one: a tree, and beside it a list in the order in which they ran.
class LaunchesView final : public KernelView {
 public:
  void draw(const Scene& scene) override;

 private:
  /// A launch is as wide as the leaves below it.
  struct Node {
    std::uint32_t first_leaf = 0;
    std::uint32_t leaves = 0;
    /// Indexes `names_`.
    std::uint32_t name = 0;
  };

  void lay_out(const std::shared_ptr<const LaunchTree>& tree);
  void draw_tree(const Scene& scene, Rect area);
  void draw_list(const Scene& scene, Rect area);
  /// For the launch under the pointer.
  void offer(const Scene& scene, std::uint32_t launch, bool is_clicked);

  std::shared_ptr<const LaunchTree> tree_;
  std::vector<Node> nodes_;
  std::vector<std::string> names_;
  std::optional<std::uint32_t> chosen_;
  bool shows_chosen_ = false;
};

}  // namespace warpscope::ui
