#include "ui/views/launches_view.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpscope::ui {
namespace {

constexpr std::size_t max_named_kernels = 6;
constexpr std::uint32_t max_indents = 8;

void say(const Scene& scene, const LaunchTree& tree) {
  if (scene.result().partial) return scene.say("The rest of the grid is still running.", Tone::warning);
  if (tree.count == 1) return scene.say("No thread launches a kernel this time.", Tone::accent);
  const auto failed =
      std::ranges::count_if(tree.launches, [](const TreeLaunch& each) { return !each.failure.empty(); });
  const std::uint64_t child_warps = tree.warps - tree.launches[0].warps;
  scene.say(
      fmt::format("The device makes {}, {} deep, with {} in all.{} Other views count the first grid only.",
                  counted(tree.count - 1, "launch", "launches"), counted(tree.depth, "level"),
                  counted(child_warps, "warp"), failed > 0 ? fmt::format(" {} cannot start.", grouped(failed)) : ""),
      failed > 0 || scene.result().has_errors() ? Tone::bad : Tone::accent);
}

void explain(const LaunchTree& tree, std::uint32_t number) {
  const TreeLaunch& launch = tree.launches[number];
  text(fmt::format("Launch {}: {}", number, launch_text(launch)));
  text(number == 0 ? "From the host" : fmt::format("From launch {}: {}", launch.parent, origin_text(tree, launch)),
       Tone::muted);
  if (!launch.failure.empty()) return paragraph(as_sentence(launch.failure), Tone::bad, px(380));
  const Counts& counts = launch.totals;
  text(fmt::format("{}, {}, {}", counted(launch.warps, "warp"), counted(counts.instructions, "warp instruction"),
                   counted(counts.divergent_branches, "divergent branch", "divergent branches")));
  text(fmt::format("{}, {}", counted(counts.global_load_sectors + counts.global_store_sectors, "global sector"),
                   counted(counts.shared_wavefronts, "shared pass", "shared passes")));
  if (launch.errors > 0) text(counted(launch.errors, "error"), Tone::bad);
}

void draw_box(Rect box, const TreeLaunch& launch, ImU32 color) {
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  const bool has_run = launch.failure.empty();
  draw.AddRectFilled(box.min, box.max, has_run ? color : colors().raised, box.size().x > px(12) ? px(3) : 0);
  if (launch.errors > 0) draw_hatch(box, with_alpha(colors().bad, 0.55F));
  if (box.size().x < px(22) || box.size().y < px(14)) return;
  const std::string whole = launch_text(launch);
  for (const std::string& label :
       {whole, whole.substr(launch.name.size()), fmt::format("{}×{}", launch.grid.count(), launch.block.count())})
    if (text_size(label).x <= box.size().x - px(4))
      return draw_text(box.center(), label, has_run ? ink_on(color) : colors().text, {0.5F, 0.5F});
}

}  // namespace

void LaunchesView::lay_out(const std::shared_ptr<const LaunchTree>& tree) {
  if (std::exchange(tree_, tree) == tree) return;
  const std::vector<TreeLaunch>& launches = tree->launches;
  nodes_.assign(launches.size(), {});
  names_.clear();
  if (chosen_ >= launches.size()) chosen_.reset();
  for (std::uint32_t i = 0, leaves = 0; i < launches.size(); ++i) {
    const auto name = static_cast<std::uint32_t>(std::ranges::find(names_, launches[i].name) - names_.begin());
    if (name == names_.size()) names_.push_back(launches[i].name);
    const bool is_leaf = i + 1 == launches.size() || launches[i + 1].depth <= launches[i].depth;
    nodes_[i] = {leaves, is_leaf, name};
    leaves += is_leaf;
  }
  for (std::size_t i = launches.size() - 1; i > 0; --i) nodes_[launches[i].parent].leaves += nodes_[i].leaves;
}

void LaunchesView::offer(const Scene& scene, std::uint32_t launch, bool is_clicked) {
  tooltip([&] { explain(*tree_, launch); });
  if (!is_clicked || !scene.live) return;
  chosen_ = launch;
  if (launch == 0) return;
  const TreeLaunch* ancestor = &tree_->launches[launch];
  while (ancestor->depth > 1) ancestor = &tree_->launches[ancestor->parent];
  scene.session.select_thread(ancestor->by_block, ancestor->by_thread);
  scene.session.select_line(tree_->launches[launch].source);
}

void LaunchesView::draw_tree(const Scene& scene, Rect area) {
  const std::uint32_t levels = std::clamp(static_cast<std::uint32_t>(area.size().y / px(7)), 1U, tree_->depth + 1);
  std::string title = "Who launches whom";
  if (tree_->count > nodes_.size()) title += fmt::format("; the first {} launches", grouped(nodes_.size()));
  if (levels <= tree_->depth) title += fmt::format("; the first {} levels", levels);
  caption(area, title);
  const bool is_pointed_at = pointer_area("launch tree", area);
  const float pitch = std::min(area.size().y / levels, px(62));
  const float height = std::round(std::min(pitch * 0.62F, px(26)));
  const float leaf = area.size().x / nodes_[0].leaves;
  const auto box_of = [&](std::uint32_t i) {
    const float room = leaf * nodes_[i].leaves;
    const float middle = area.min.x + leaf * nodes_[i].first_leaf + room / 2;
    const float width = std::clamp(room - std::min(room / 4, px(4)), 1.F, px(230));
    const ImVec2 corner(std::round(middle - width / 2), std::round(area.min.y + pitch * tree_->launches[i].depth));
    return Rect{corner, corner + ImVec2(std::round(width), height)};
  };

  const ScopedFont font(Face::mono, 15);
  ImDrawList& draw = *ImGui::GetWindowDrawList();
  std::vector<float> drawn_up_to(levels);
  std::optional<std::uint32_t> pointed;
  for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
    const TreeLaunch& launch = tree_->launches[i];
    const Rect box = box_of(i);
    if (launch.depth >= levels || (box.min.x < drawn_up_to[launch.depth] && launch.errors == 0)) continue;
    drawn_up_to[launch.depth] = box.max.x;
    if (i > 0) {
      const Rect above = box_of(launch.parent);
      const float fork = std::round((above.max.y + box.min.y) / 2);
      const std::array<ImVec2, 4> path{{{std::round(above.center().x), above.max.y},
                                        {std::round(above.center().x), fork},
                                        {std::round(box.center().x), fork},
                                        {std::round(box.center().x), box.min.y}}};
      draw.AddPolyline(path.data(), path.size(), colors().muted, 0, 1);
      if (launch.stream == TreeLaunch::Stream::tail && box.size().x > px(6) && pitch > px(20))
        draw.AddCircleFilled({path[3].x, box.min.y - px(4)}, px(3), colors().text);
    }
    draw_box(box, launch, category_color(nodes_[i].name));
    if (is_pointed_at && Rect{box.min, box.max + ImVec2(1, 1)}.contains(ImGui::GetMousePos())) pointed = i;
  }
  for (const std::optional<std::uint32_t> i : {chosen_, pointed})
    if (i && tree_->launches[*i].depth < levels)
      draw.AddRect(box_of(*i).min - ImVec2(px(2), px(2)), box_of(*i).max + ImVec2(px(2), px(2)), colors().text, px(3),
                   0, px(2));
  if (!pointed) return;
  shows_chosen_ = item_clicked();
  offer(scene, *pointed, shows_chosen_);
}

void LaunchesView::draw_list(const Scene& scene, Rect area) {
  caption(area, tree_->count > nodes_.size() ? fmt::format("The first {}, as they ran", grouped(nodes_.size()))
                                             : "In the order they ran; a GPU may overlap them");
  ImGui::SetCursorScreenPos(area.min);
  ImGui::BeginChild("launch list", area.size());
  {
    const ScopedFont font(Face::mono, 15);
    const float height = ImGui::GetTextLineHeightWithSpacing();
    if (std::exchange(shows_chosen_, false) && chosen_) ImGui::SetScrollY(*chosen_ * height - area.size().y / 2);
    const std::size_t digits = fmt::formatted_size("{}", nodes_.size() - 1);
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(nodes_.size()), height);
    while (clipper.Step()) {
      for (std::uint32_t i = clipper.DisplayStart; std::cmp_less(i, clipper.DisplayEnd); ++i) {
        const TreeLaunch& launch = tree_->launches[i];
        const ImVec2 at = ImGui::GetCursorScreenPos();
        const float width = ImGui::GetContentRegionAvail().x;
        const bool is_clicked = ImGui::Selectable(fmt::format("##{}", i).c_str(), chosen_ == i);
        mark_item(fmt::format("launch/{}", i));
        const std::string row =
            fmt::format("{:>{}} {:{}}{}", i, digits, "", std::min(launch.depth, max_indents), launch_text(launch));
        draw_text(at, fitted(row, width), launch.errors > 0 ? colors().bad : colors().text);
        if (ImGui::IsItemHovered()) offer(scene, i, is_clicked);
      }
    }
  }
  ImGui::EndChild();
}

void LaunchesView::draw(const Scene& scene) {
  if (!scene.result().profile().tree)
    return empty_state(
        "This kernel launches no others",
        "When its threads launch kernels themselves, as in child<<<1, 32>>>(), their tree appears here.");
  lay_out(scene.result().profile().tree);
  say(scene, *tree_);

  std::vector<LegendEntry> entries;
  for (std::size_t i = 0; i < std::min(names_.size(), max_named_kernels); ++i)
    entries.push_back({fitted(names_[i], px(160)), category_color(i)});
  if (std::ranges::count(tree_->launches, TreeLaunch::Stream::tail, &TreeLaunch::stream) > 0)
    entries.push_back({"tail launch: waits for its parent's other children", colors().text, Swatch::dot});
  if (scene.result().has_errors()) entries.push_back({"has an error", colors().bad, Swatch::hatched});
  const Rect area = reserve_picture(entries);
  const float list_width = area.size().x > px(640) ? px(290) : 0;
  draw_tree(scene, {area.min, {area.max.x - list_width - (list_width > 0 ? px(20) : 0), area.max.y}});
  if (list_width > 0) draw_list(scene, {{area.max.x - list_width, area.min.y}, area.max});
}

}  // namespace warpscope::ui
