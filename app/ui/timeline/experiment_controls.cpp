#include "ui/timeline/experiment_controls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ui/kit/widgets.hpp"

namespace warpscope::ui {
namespace {

using namespace timeline;

constexpr std::size_t usual_controls = 7;

void parameter_control(const Parameter& parameter, Experiment& experiment) {
  double value = parameter.get(experiment);
  ImGui::BeginGroup();
  if (parameter.choices.empty()) {
    const bool wide = parameter.slider_maximum > 16;
    slider(parameter.label, value,
           {parameter.minimum, parameter.slider_maximum, parameter.whole || parameter.slider_maximum > 100 ? 1 : 0.05,
            wide, true});
  } else {
    auto chosen = static_cast<std::size_t>(value);
    choice(parameter.label, chosen, parameter.choices);
    value = static_cast<double>(chosen);
  }
  ImGui::EndGroup();
  hint(fmt::format("{} ({})", parameter.help, parameter.name));
  parameter.set(experiment, std::clamp(value, parameter.minimum, parameter.maximum));
}

void launch_controls(LaunchRequest& launch) {
  for (auto [name, shape, most] : {std::tuple("Grid", &launch.grid, 4096.0), {"Block", &launch.block, 1024.0}}) {
    if (!*shape) continue;
    const Range range{.min = 1, .max = most, .logarithmic = true, .open = true};
    const bool has_z = (*shape)->z > 1;
    slider(fmt::format("{} x", name), (*shape)->x, range);
    slider(fmt::format("{} y", name), (*shape)->y, range);
    if (has_z) slider(fmt::format("{} z", name), (*shape)->z, range);
  }
}

}  // namespace

ExperimentControls::ExperimentControls(const std::vector<std::string>& featured) {
  for (const std::string& name : featured)
    if (const Parameter* parameter = find_parameter(name)) featured_.push_back(parameter);
  if (featured_.empty())
    for (const Parameter& parameter : parameters().first(usual_controls)) featured_.push_back(&parameter);
}

bool ExperimentControls::draw(Experiment& experiment, LaunchRequest* open_launch) const {
  section("Experiment");
  const Parameter* work = find_parameter("work");
  const auto spins = [&] { return experiment.work == Experiment::Kernel::spin; };
  if (open_launch != nullptr || !spins()) parameter_control(*work, experiment);
  if (open_launch != nullptr && !spins()) launch_controls(*open_launch);
  const auto control = [&](const Parameter& parameter) {
    if (&parameter != work && (spins() || !parameter.only_for_spin())) parameter_control(parameter, experiment);
  };
  for (const Parameter* parameter : featured_) control(*parameter);
  const bool open =
      ImGui::TreeNodeEx("More settings", ImGuiTreeNodeFlags_NoTreePushOnOpen | ImGuiTreeNodeFlags_SpanAvailWidth);
  mark_item("More settings");
  for (const Parameter& parameter : parameters())
    if (open && std::ranges::count(featured_, &parameter) == 0) control(parameter);
  return open;
}

}  // namespace warpscope::ui
