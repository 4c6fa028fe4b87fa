#include "ui/views/sweep_view.hpp"

#include <algorithm>
#include <cmath>

#include "lessons/formula.hpp"
#include "ui/views/plots.hpp"

namespace warpscope::ui {
namespace {

using lessons::Measure;

const Measure occupancy_measure{"occupancy", "occupancy, %", nullptr, Measure::Better::higher};

const Measure& plotted(const SweepChoice& choice) {
  return choice.measure < lessons::measures().size() ? lessons::measures()[choice.measure] : occupancy_measure;
}

std::string shown_name(const std::string& name) { return name.empty() ? "block shape" : lessons::bare_name(name); }

/// The numbers that can be swept, with their present values.
std::map<std::string, double> sweepable(const Session& session) {
  const Result& result = *session.result();
  std::map<std::string, double> values;
  for (const char* name : {"grid.x", "grid.y", "block.x", "block.y"}) values[name] = result.facts.at(name);
  const auto add = [&](const std::string& prefix, const lessons::Values& table) {
    for (const auto& [name, value] : table) {
      if (const auto number = lessons::as_number(value)) values[prefix + name] = *number;
    }
  };
  for (const IntegerDefine& define : result.analysis.module->defines)
    values["define." + define.name] = static_cast<double>(define.value);
  add("define.", session.setup.source.defines);
  add("arg.", result.analysis.stated.arguments);
  add("", session.setup.variables);
  return values;
}

SweepRange range_around(const Session& session, const std::string& name, double now) {
  for (const lessons::Control& control :
       session.lesson() ? session.lesson()->controls : std::vector<lessons::Control>()) {
    if (control.name == shown_name(name) && control.choices.empty())
      return {control.min, control.max, control.logarithmic || control.step > 1, control.step >= 1};
  }
  if (now != std::floor(now)) return {0, 2 * now, false, false};
  return now < 8 ? SweepRange{std::min(now, 1.0), 16} : SweepRange{std::floor(now / 8), now * 2, true};
}

void say(const Scene& scene, const SweepChoice& choice) {
  const Trials& sweep = scene.session.sweep();
  if (sweep.busy())
    return scene.say(
        fmt::format("Running {} of {}…", std::min(sweep.finished() + 1, sweep.list().size()), sweep.list().size()),
        Tone::muted);
  const SourceRequest& swept = sweep.list().front().setup.source;
  if (swept.edits != scene.session.setup.source.edits || swept.kernel != scene.session.setup.source.kernel)
    return scene.say("These bars are of the code as it was. Press Run to sweep it as it is now.", Tone::warning);
  const Measure& measure = plotted(choice);
  const auto score = [&](const Trial& trial) {
    return trial.timing
               ? trial.timing->median_ms
               : trial.facts.at(std::string(measure.name)) * (measure.better == Measure::Better::lower ? 1 : -1);
  };
  const bool timed = std::ranges::any_of(sweep.list(), [](const Trial& trial) { return trial.timing.has_value(); });
  const Trial* best = nullptr;
  const Trial* worst = nullptr;
  for (const Trial& trial : sweep.list()) {
    if (!trial.ran_cleanly() || timed != trial.timing.has_value()) continue;
    if (best == nullptr || score(trial) < score(*best)) best = &trial;
    if (worst == nullptr || score(trial) > score(*worst)) worst = &trial;
  }
  if (best == nullptr) return scene.say("No trial ran without an error; point at one to see why.", Tone::warning);
  if (timed) {
    return scene.say(fmt::format("The kernel is fastest with {} {}, at {:.3g} ms, and slowest with {}, at {:.3g} ms.",
                                 shown_name(choice.swept), best->label, score(*best), worst->label, score(*worst)),
                     Tone::accent);
  }
  scene.say(score(*best) == score(*worst)
                ? fmt::format("Every {} gives the same {}: {}.", shown_name(choice.swept), measure.label,
                              prose(std::abs(score(*best))))
                : fmt::format("For {}, {} {} does best, at {}; {} does worst, at {}.", measure.label,
                              shown_name(choice.swept), best->label, prose(std::abs(score(*best))), worst->label,
                              prose(std::abs(score(*worst)))),
            Tone::accent);
}

void describe(const Trial& trial, const Measure& measure) {
  text(trial.label);

  if (!trial.error.empty()) paragraph(as_sentence(trial.error), Tone::bad, px(360));
  if (trial.ran())
    text(fmt::format("{}: {}", measure.label, prose(trial.facts.at(std::string(measure.name)))), Tone::muted);
  if (trial.timing)
    text(fmt::format("{:.4g} ms, from {:.4g} to {:.4g}", trial.timing->median_ms, trial.timing->fastest_ms,
                     trial.timing->slowest_ms),
         Tone::muted);
  if (!trial.timing_problem.empty()) paragraph(as_sentence(trial.timing_problem), Tone::warning, px(360));
  if (trial.ran() && !trial.ran_cleanly()) text("The kernel has an error finding here.", Tone::bad);
}

/// The launch, not the view or the source text, goes back to a trial's.
void go_to(lessons::Setup& setup, const lessons::Setup& trial) {
  setup.launch = trial.launch;
  setup.arguments = trial.arguments;
  setup.variables = trial.variables;
  setup.source.defines = trial.source.defines;
  setup.source.kernel = trial.source.kernel;
}

bool is_current(const lessons::Setup& setup, const lessons::Setup& trial) {
  return setup.launch == trial.launch && setup.arguments == trial.arguments && setup.variables == trial.variables &&
         setup.source.defines == trial.source.defines;
}

void draw_bars(const Scene& scene, const SweepChoice& choice, Rect area, bool times) {
  const std::vector<Trial>& trials = scene.session.sweep().list();
  const Measure& measure = plotted(choice);
  const auto height_of = [&](const Trial& trial) {
    return times         ? (trial.timing ? trial.timing->median_ms : 0)
           : trial.ran() ? trial.facts.at(std::string(measure.name))
                         : 0;
  };
  caption(area, fmt::format("{} by {}",
                            times ? "The kernel's own time in ms, without probes,"
                                  : as_sentence(std::string(measure.label)).substr(0, measure.label.size()),
                            shown_name(choice.swept)));
  const ScopedFont font(Face::regular, 12);
  double highest = 0;
  float widest = 0;
  for (const Trial& trial : trials) {
    highest = std::max(highest, times && trial.timing ? trial.timing->slowest_ms : height_of(trial));
    widest = std::max(widest, text_size(trial.label).x + px(6));
  }
  std::vector<double> ticks;
  std::vector<const char*> labels;
  const auto every =
      static_cast<std::size_t>(std::ceil(widest * trials.size() / std::max(area.size().x - px(60), 1.F)));
  for (std::size_t i = 0; i < trials.size(); i += every) {
    ticks.push_back(static_cast<double>(i));
    labels.push_back(trials[i].label.c_str());
  }
  if (!begin_plot(times ? "times" : "counts", area)) return;
  ImPlot::SetupAxes(nullptr, nullptr, fixed_axis | ImPlotAxisFlags_NoGridLines, fixed_axis);
  ImPlot::SetupAxesLimits(-0.5, static_cast<double>(trials.size()) - 0.5, 0, highest > 0 ? highest * 1.08 : 1,
                          ImPlotCond_Always);
  ImPlot::SetupAxisTicks(ImAxis_X1, ticks.data(), static_cast<int>(ticks.size()), labels.data());
  ImPlot::SetupAxisFormat(ImAxis_Y1, [](double value, char* buffer, int size, void*) {
    *fmt::format_to_n(buffer, size - 1, "{}", prose(value)).out = '\0';
    return 0;
  });
  ImPlot::SetupFinish();
  const double pointed = ImPlot::IsPlotHovered() ? std::round(ImPlot::GetPlotMousePos().x) : -1;
  ImDrawList& draw = *ImPlot::GetPlotDrawList();
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    const auto x = static_cast<double>(i);
    const Rect bar{ImPlot::PlotToPixels(x - 0.36, height_of(trial)) - ImVec2(0, px(2)),
                   ImPlot::PlotToPixels(x + 0.36, 0)};
    Gui::current().mark("trial/" + trial.label, bar);
    const ImU32 color = is_current(scene.session.setup, trial.setup) ? category_color(1) : category_color(0);
    if (trial.ran_cleanly())
      draw.AddRectFilled(bar.min, bar.max, x == pointed ? mix(color, colors().text, 0.3F) : color, px(2));
    if (!trial.ran_cleanly() && i < scene.session.sweep().finished())
      draw_hatch({{bar.min.x, std::min(bar.min.y, bar.max.y - px(16))}, bar.max}, colors().bad);
    if (times && trial.timing)
      draw.AddLine(ImPlot::PlotToPixels(x, trial.timing->fastest_ms), ImPlot::PlotToPixels(x, trial.timing->slowest_ms),
                   colors().text, px(2));
    if (x != pointed) continue;
    tooltip([&] { describe(trial, measure); });
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Left)) go_to(scene.session.setup, trial.setup);
  }
  ImPlot::EndPlot();
}

}  // namespace

void SweepView::draw(const Scene& scene) {
  const std::vector<Trial>& trials = scene.session.sweep().list();
  if (trials.empty()) {
    scene.say("A sweep runs the kernel again for each block shape, or for each value of one number.", Tone::muted);
    return empty_state("Nothing has been swept yet",
                       "Choose what to vary below, and press Run. Then click a bar to go there.");
  }
  say(scene, choice_);
  const bool timed = scene.result().analysis.ran_on_gpu;
  std::vector<LegendEntry> entries{{"a real run; click to go there", category_color(0)},
                                   {"the present launch", category_color(1)},
                                   {"failed, or has an error finding", colors().bad, Swatch::hatched}};
  entries.push_back({timed ? "fastest to slowest repeat" : "times need a GPU, so none is shown",
                     timed ? colors().text : colors().panel, Swatch::dot});
  Rect area = reserve_picture(entries);
  area.min.y += px(4);
  const float middle = timed ? area.center().y : area.max.y;
  draw_bars(scene, choice_, {area.min, {area.max.x, middle}}, false);
  if (timed) draw_bars(scene, choice_, {{area.min.x, middle}, area.max}, true);
}

void start_sweep(Session& session, SweepChoice& choice) {
  const Result& result = *session.result();
  choice.swept = choice.name;
  session.sweep().start(choice.name.empty()
                            ? block_shape_trials(session.setup, result)
                            : value_trials(with_defaults_stated(session.setup, result), choice.name, choice.range),
                        result.analysis.ran_on_gpu);
}

void draw_sweep_tools(Session& session, SweepChoice& choice) {
  const std::map<std::string, double> values = sweepable(session);
  if (!values.contains(choice.name)) choice.name.clear();
  std::vector<std::string> names{""};
  for (const auto& [name, value] : values) names.push_back(name);
  std::vector<std::string> labels(names.size());
  std::ranges::transform(names, labels.begin(), shown_name);
  auto chosen = static_cast<std::size_t>(std::ranges::find(names, choice.name) - names.begin());
  if (dropdown("vary", chosen, labels, px(120))) {
    choice.name = names[chosen];
    if (chosen > 0) choice.range = range_around(session, choice.name, values.at(choice.name));
  }
  hint("What to vary. With block shapes, the grid follows so as to span the same threads.");
  if (!choice.name.empty()) {
    for (const auto& [label, value] : {std::pair{"from", &choice.range.from}, {"to", &choice.range.to}}) {
      ImGui::SameLine();
      text(label, Tone::muted);
      ImGui::SameLine();
      ImGui::SetNextItemWidth(px(64));
      ImGui::InputDouble(fmt::format("##{}", label).c_str(), value, 0, 0, "%.9g");
    }
    ImGui::SameLine();
    toggle("doubling", choice.range.doubling);
  }
  ImGui::SameLine();
  if (session.sweep().busy()) {
    if (button("Cancel##sweep")) session.sweep().cancel();
  } else if (button("Run", true)) {
    start_sweep(session, choice);
  }
  labels.clear();
  for (const Measure& measure : lessons::measures()) labels.emplace_back(measure.label);
  labels.emplace_back(occupancy_measure.label);
  ImGui::SameLine(0, px(18));
  dropdown("plot", choice.measure, labels, px(190));
  hint("What to plot");
}

}  // namespace warpscope::ui
