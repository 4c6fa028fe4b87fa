#include "ui/panels/launch_panel.hpp"

#include <fmt/ranges.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <cmath>

#include "analysis/capture.hpp"
#include "analyzer/arguments.hpp"
#include "base/text.hpp"
#include "compile/names.hpp"
#include "lessons/formula.hpp"
#include "timeline/text.hpp"
#include "ui/model/locks.hpp"
#include "ui/views/scene.hpp"

namespace warpscope::ui {
namespace {

using lessons::bare_name;

/// A row to type in. Returns true once the user has finished a change.
bool text_row(const std::string& label, std::string& value, const std::string& placeholder) {
  row_label(label);
  ImGui::InputTextWithHint(("##" + label).c_str(), placeholder.c_str(), &value);
  mark_item(label);
  return ImGui::IsItemDeactivatedAfterEdit();
}

bool is_number(Field::Kind kind) { return kind <= Field::Kind::real; }

}  // namespace

std::optional<double> LaunchPanel::value_of(const std::string& name) const {
  try {
    if (const auto value = setup_.number(name)) return value;
  } catch (const InputError&) {
    return std::nullopt;  // The headline says what is wrong with the formula.
  }
  const Result* result = session_.result().get();
  if (result == nullptr) return std::nullopt;
  if (name == "max_steps") return static_cast<double>(result->job.step_limit);
  if (name == "shared") return result->launch().dynamic_shared_bytes;
  if (name.starts_with("grid.") || name.starts_with("block.")) {
    return result->facts.contains(name) ? std::optional(result->facts.at(name)) : std::nullopt;
  }
  const auto& arguments = result->analysis.stated.arguments;
  if (!name.starts_with("define.") && arguments.contains(bare_name(name)))
    return lessons::as_number(arguments.at(bare_name(name)));
  const auto& defines = result->analysis.module->defines;
  const auto define = std::ranges::find(defines, bare_name(name), &IntegerDefine::name);
  return define != defines.end() ? std::optional(static_cast<double>(define->value)) : std::nullopt;
}

void LaunchPanel::set_number(const std::string& name, double value) {
  // The other axes keep the sizes that they were given by default.
  if (const Result* result = session_.result().get()) {
    if (name.starts_with("grid.") && !setup_.launch.contains("grid.x")) setup_.set_shape("grid", result->launch().grid);
    if (name.starts_with("block.") && !setup_.launch.contains("block.x"))
      setup_.set_shape("block", result->launch().block);
  }
  session_.attempt([&] { setup_.set(name, lessons::format_number(value)); });
}

void LaunchPanel::number(const std::string& label, const std::string& name, const Range& range) {
  if (!shown_.insert(bare_name(name)).second) return;
  const std::optional<double> known = value_of(name);
  double value = known.value_or(range.min);
  ImGui::BeginDisabled(!known && !session_.failure());
  if (slider(label, value, range)) set_number(name, value);
  ImGui::EndDisabled();
}

Range LaunchPanel::range_for(const std::string& name, double value, bool whole) {
  const auto known = ranges_.find(name);
  if (known != ranges_.end() && value >= known->second.min && value <= known->second.max) return known->second;
  const double reach = std::max(4 * std::abs(value), whole ? 32.0 : 1.0);
  const bool large = whole && value > 64;
  return ranges_[name] = {.min = value < 0 ? -reach
                                 : large   ? 1
                                           : 0,
                          .max = reach,
                          .step = whole ? 1.0 : 0.0,
                          .logarithmic = large,
                          .open = true};
}

void LaunchPanel::draw_control(const lessons::Control& control) {
  if (control.choices.empty()) {
    return number(control.label, control.name,
                  {control.min, control.max, control.step, control.logarithmic, control.step <= 1});
  }
  shown_.insert(bare_name(control.name));
  auto chosen =
      static_cast<std::size_t>(std::ranges::find(control.choices, setup_.get(control.name)) - control.choices.begin());
  if (choice(control.label, chosen, control.labels))
    session_.attempt([&] { setup_.set(control.name, control.choices[chosen]); });
}

void LaunchPanel::draw_capture() {
  if (!setup_.capture) return;
  badge("captured, " + timeline::format_bytes(setup_.capture->bytes()), Tone::accent);
  hint("The arguments and memory are those that the program had just before this launch, but for what you change.");
  same_line_if_fits(px(50));
  if (button("Reset##capture")) choose_launch(setup_, setup_.capture);
  hint("Back to the launch as the program made it");
  same_line_if_fits(px(56));
  if (button("Forget##capture")) setup_.capture.reset();
  hint("Use default arguments instead");
}

void LaunchPanel::draw_kernel() {
  const Result* result = session_.result().get();
  section("Kernel");
  if (result != nullptr && !shown_.contains("kernel")) {
    const Module& module = *result->analysis.module;
    std::vector<std::string> names;
    names.reserve(module.kernels.size());
    for (const Signature& kernel : module.kernels) names.push_back(kernel.name);
    auto chosen = static_cast<std::size_t>(std::ranges::find(names, result->analysis.signature.name) - names.begin());
    if (dropdown("kernel", chosen, names, ImGui::GetContentRegionAvail().x)) {
      choose_kernel(setup_, module.kernels[chosen]);
      ranges_.clear();
    }
  }
  draw_capture();
  if (result == nullptr || !result->analysis.module->templates.empty()) {
    std::string name = setup_.source.kernel;
    if (text_row("by name", name, "name<arguments>")) setup_.source.kernel = name;
    draw_template_arguments();
  }
  if (!shown_.contains("as_written")) toggle("as written", setup_.source.as_written);
  hint("Show the branches and accesses of the unoptimised code, rather than what the hardware runs.");
}

void LaunchPanel::draw_template_arguments() {
  if (!session_.result() || lessons::has_formula(setup_.source.kernel)) return;
  const Analysis& analysis = session_.result()->analysis;
  const std::string name = setup_.source.kernel.ends_with('>') ? setup_.source.kernel : analysis.signature.name;
  const KernelTemplate* declared = template_named(analysis.module->templates, name);
  const std::size_t open = name.find('<');
  if (declared == nullptr || open == std::string::npos || open != name.rfind('<') || !name.ends_with('>')) return;
  std::vector<std::string> arguments;
  for (const std::string_view part : split(std::string_view(name).substr(open + 1, name.size() - open - 2), ','))
    arguments.emplace_back(trim(part));
  for (std::size_t i = 0; i < std::min(arguments.size(), declared->parameters.size()); ++i) {
    std::optional<double> value = lessons::as_number(arguments[i].substr(0, arguments[i].find_first_of("ul")));
    const std::string label = declared->parameters[i].name + "##template";
    if (!value || !slider(label, *value, range_for(label, *value, true))) continue;
    arguments[i] = lessons::format_number(*value);
    setup_.source.kernel = fmt::format("{}<{}>", name.substr(0, open), fmt::join(arguments, ", "));
  }
}

void LaunchPanel::draw_shape() {
  constexpr std::array<std::pair<const char*, double>, 6> axes{
      {{"grid.x", 65536}, {"grid.y", 4096}, {"grid.z", 64}, {"block.x", 1024}, {"block.y", 1024}, {"block.z", 64}}};
  for (const auto& [name, most] : axes) {
    std::string label = name;
    std::ranges::replace(label, '.', ' ');
    number(label, name, {.min = 1, .max = most, .logarithmic = true, .open = true});
  }
}

void LaunchPanel::draw_grid_lock() {
  if (!shown_.insert("fit grid").second) return;
  bool locked = grid_is_locked(setup_);
  ImGui::BeginDisabled(!session_.result());
  if (toggle("fit grid to data", locked)) lock_grid(setup_, *session_.result(), locked);
  ImGui::EndDisabled();
  hint(locked ? fmt::format("grid.x = {}", setup_.get("grid.x").value_or(""))
              : "Divide the data's size by the block's, rounding up, whenever either changes.");
}

void LaunchPanel::draw_shared() {
  const Result* result = session_.result().get();
  bool follows = lessons::has_formula(setup_.get("shared").value_or(""));
  if (follows && setup_.variables.contains(shared_per_thread)) {
    number("bytes each", shared_per_thread, {.min = 0, .max = 256, .logarithmic = true, .open = true});
  } else {
    const double most =
        result != nullptr ? result->analysis.device.max_shared_bytes_per_block : default_shared_limit_bytes;
    number("shared bytes", "shared", {.min = 0, .max = most, .step = 4, .logarithmic = true, .open = true});
    hint("Dynamic shared memory for each block: the third launch parameter.");
  }
  ImGui::BeginDisabled(result == nullptr);
  if (toggle("shared memory follows block", follows)) lock_shared(setup_, *result, follows);
  ImGui::EndDisabled();
}

void LaunchPanel::draw_arguments() {
  const Result* result = session_.result().get();
  std::vector<Slot> slots;
  if (result != nullptr) slots = slots_of(*result->analysis.module, result->analysis.signature, result->kernel());
  std::erase_if(slots, [&](const Slot& slot) {
    return slot.field->kind == Field::Kind::aggregate || shown_.contains(slot.name);
  });
  std::ranges::stable_partition(slots, [](const Slot& slot) { return is_number(slot.field->kind); });
  // An argument that names nothing must stay in reach, to be cleared.
  std::vector<std::string> strays;
  for (const auto& [name, value] : setup_.arguments) {
    if (session_.failure() && !shown_.contains(name) && std::ranges::count(slots, name, &Slot::name) == 0)
      strays.push_back(name);
  }
  if (!slots.empty() || !strays.empty()) section("Arguments");

  const auto typed = [&](const std::string& name, const std::string& type) {
    const auto given = setup_.arguments.find(name);
    std::string value = given != setup_.arguments.end() ? given->second : "";
    const bool has_default = result != nullptr && result->analysis.stated.arguments.contains(name);
    const bool changed = text_row(name, value, has_default ? result->analysis.stated.arguments.at(name) : "default");
    hint(fmt::format("{} {}\nTYPE[COUNT][:zeros|ones|iota|random], or @file.npy. Clear it for a default.", type, name));
    if (changed && value.empty()) setup_.arguments.erase(name);
    if (changed && !value.empty()) setup_.arguments[name] = value;
  };
  for (const Slot& slot : slots) {
    const std::string name = "arg." + slot.name;
    if (!is_number(slot.field->kind)) {
      typed(slot.name, slot.field->type);
    } else if (slot.field->kind == Field::Kind::boolean) {
      bool value = value_of(name).value_or(setup_.get(name) == "true" ? 1 : 0) != 0;
      if (toggle(slot.name, value)) set_number(name, value ? 1 : 0);
    } else if (const auto value = value_of(name)) {
      number(slot.name, name, range_for(name, *value, slot.field->kind != Field::Kind::real));
    } else {
      typed(slot.name, slot.field->type);
    }
  }
  for (const std::string& name : strays) typed(name, "");
}

void LaunchPanel::draw_constants() {
  constexpr std::size_t most = 48;
  std::vector<std::string> names;
  for (const auto& [name, value] : setup_.variables) names.push_back(name);
  for (const auto& [name, value] : setup_.source.defines) names.push_back("define." + name);
  if (session_.result()) {
    for (const IntegerDefine& define : session_.result()->analysis.module->defines) {
      if (names.size() < most) names.push_back("define." + define.name);
    }
  }
  std::erase_if(names, [&](const std::string& name) { return shown_.contains(bare_name(name)) || !value_of(name); });
  std::ranges::sort(names);
  if (!names.empty()) section("Constants");
  for (const std::string& name : names) {
    const double value = *value_of(name);
    number(bare_name(name), name,
           range_for(name, value, ranges_.contains(name) ? ranges_[name].step > 0 : value == std::floor(value)));
  }
}

void LaunchPanel::draw_lesson_controls() {
  shown_.clear();
  for (const lessons::Control& control : session_.lesson()->controls) draw_control(control);
}

void LaunchPanel::draw() {
  shown_.clear();
  const auto& lesson = session_.lesson();
  if (lesson && lesson->setup.view != View::timeline && !lesson->controls.empty()) {
    section("Launch");
    draw_lesson_controls();
    if (shown_.contains("grid.x") && setup_.locks.contains("grid.x")) draw_grid_lock();
    toggle("all controls", show_all_);
    if (!show_all_) return;
  }
  draw_kernel();
  section("Grid and block");
  draw_shape();
  draw_grid_lock();
  draw_shared();
  const Result* result = session_.result().get();
  if (setup_.launch.contains("max_steps") || (result != nullptr && result->facts.at("step_limit") > 0)) {
    number("step limit", "max_steps", {.min = 1 << 10, .max = 0x1p36, .logarithmic = true});
    hint("The warp instructions that one block may run before it counts as endless.");
  }
  draw_arguments();
  draw_constants();
}

}  // namespace warpscope::ui
