#include "ui/model/locks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/captured_launch.hpp"
#include "analyzer/roles.hpp"
#include "lessons/formula.hpp"

namespace warpscope::ui {
namespace {

/// The name of an argument that equals `extent`, in that role if there is one, else the number itself.
std::string extent_formula(lessons::Setup& setup, const Result& result, std::uint64_t extent, Role role) {
  std::string found;
  for (const auto& [name, value] : result.analysis.stated.arguments) {
    if (lessons::as_number(value) == static_cast<double>(extent) && (found.empty() || role_of(name) == role))
      found = name;
  }
  if (found.empty() || extent == 1) return fmt::to_string(extent);
  setup.arguments.emplace(found, fmt::to_string(extent));
  return "arg." + found;
}

}  // namespace

bool grid_is_locked(const lessons::Setup& setup) {
  return lessons::has_formula(setup.get("grid.x").value_or("")) ||
         lessons::has_formula(setup.get("grid.y").value_or(""));
}

void lock_grid(lessons::Setup& setup, const Result& result, bool locked) {
  const Launch& launch = result.launch();
  setup.set_shape("grid", launch.grid);
  if (!locked) return;
  if (setup.locks.contains("grid.x")) {
    for (const char* name : {"grid.x", "grid.y", "grid.z"}) {
      if (setup.locks.contains(name)) setup.launch[name] = setup.locks.at(name);
    }
    return;
  }
  if (!setup.launch.contains("block.x")) setup.set_shape("block", launch.block);
  std::array<std::uint64_t, 3> extent{std::uint64_t{launch.grid.x} * launch.block.x,
                                      std::uint64_t{launch.grid.y} * launch.block.y,
                                      std::uint64_t{launch.grid.z} * launch.block.z};
  const bool flat = extent[1] * extent[2] == 1;
  if (result.analysis.shown) {
    const Dim3 shape = result.picture ? result.picture->layout.shape : result.analysis.shown_shape;
    extent = {result.picture ? result.picture->layout.columns : shape.x, shape.y, shape.z};
    if (result.picture && result.picture->summary.placement == render::Placement::transposed)
      std::swap(extent[0], extent[1]);
    if (flat) extent = {launch.buffers[*result.analysis.shown].shape.count(), 1, 1};
  }
  const std::array roles{flat ? Role::size : Role::width, Role::height, Role::depth};
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    if (axis > 0 && extent[axis] == 1) continue;
    setup.launch[fmt::format("grid.{}", "xyz"[axis])] =
        fmt::format("{{ceil({} / block.{})}}", extent_formula(setup, result, extent[axis], roles[axis]), "xyz"[axis]);
  }
}

void lock_shared(lessons::Setup& setup, const Result& result, bool locked) {
  const Launch& launch = result.launch();
  if (!locked) {
    setup.launch["shared"] = fmt::to_string(launch.dynamic_shared_bytes);
    setup.variables.erase(shared_per_thread);
  } else if (setup.locks.contains("shared")) {
    setup.launch["shared"] = setup.locks.at("shared");
  } else {
    if (!setup.launch.contains("block.x")) setup.set_shape("block", launch.block);
    const std::uint64_t each = (launch.dynamic_shared_bytes + launch.block.count() - 1) / launch.block.count();
    setup.variables[shared_per_thread] = fmt::to_string(each > 0 ? each : sizeof(float));
    setup.launch["shared"] = fmt::format("{{{} * threads_per_block}}", shared_per_thread);
  }
}

void choose_launch(lessons::Setup& setup, std::shared_ptr<const Capture> capture) {
  setup.source.kernel = lessons::escape_braces(kernel_name(*capture));
  setup.launch = {{"shared", fmt::to_string(capture->shared_bytes)}};
  setup.set_shape("grid", capture->grid);
  setup.set_shape("block", capture->block);
  setup.capture = std::move(capture);
  setup.locks.clear();
  setup.arguments.clear();
  setup.show.clear();
  setup.selection = {};
}

void choose_kernel(lessons::Setup& setup, const Signature& kernel) {
  setup.source.kernel = lessons::escape_braces(kernel.name);
  setup.capture.reset();
  const auto lacks = [&](const std::string& name) {
    return std::ranges::count(kernel.parameters, name.substr(0, name.find('.')), &Field::name) == 0;
  };
  if (std::erase_if(setup.arguments, [&](const auto& argument) { return lacks(argument.first); }) > 0) {
    for (lessons::Values* table : {&setup.launch, &setup.locks, &setup.arguments}) {
      std::erase_if(*table, [](const auto& entry) { return lessons::has_formula(entry.second); });
    }
  }
  if (lacks(setup.show)) setup.show.clear();
  setup.selection = {};
}

}  // namespace warpscope::ui
