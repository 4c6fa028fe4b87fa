#include "ui/model/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/feedback.hpp"
#include "analyzer/timing.hpp"
#include "base/text.hpp"
#include "compile/tokens.hpp"
#include "lessons/formula.hpp"
#include "ui/model/arrays.hpp"

namespace warpscope::ui {
namespace {

/// Where the brackets of the last dimension of `name[..][..]` open and close, on a line or just after it.
std::optional<std::pair<std::size_t, std::size_t>> last_dimension(std::string_view text, std::uint32_t line,
                                                                  const std::string& name) {
  std::size_t at = 0;
  for (; line > 1; --line) at = std::min(text.find('\n', at), text.size()) + 1;
  const std::size_t end = text.find('\n', at);
  for (; (at = text.find(name, at)) < end; at += name.size()) {
    if (at > 0 && is_word_character(text[at - 1])) continue;
    std::optional<std::pair<std::size_t, std::size_t>> brackets;
    for (std::size_t open = text.find_first_not_of(" \t\n", at + name.size());
         open < text.size() && text[open] == '[';) {
      const std::size_t close = text.find(']', open);
      if (close == std::string_view::npos) break;
      brackets.emplace(open, close);
      open = text.find_first_not_of(" \t\n", close + 1);
    }
    if (brackets) return brackets;
  }
  return std::nullopt;
}

void time_trial(Trial& trial, const Analysis& analysis, int gpu_ordinal, const std::stop_token& stop) {
  try {
    const gpu::KernelTime time = time_launch(analysis, gpu_ordinal, stop);
    trial.timing = {time.median_ms, time.lowest_ms, time.highest_ms};
  } catch (const InputError& error) {
    trial.timing_problem = error.what();
  }
}

}  // namespace

void Trials::start(std::vector<Trial> trials, bool timed) {
  clear();
  list_ = trials;
  busy_ = true;
  thread_ = std::jthread([this, timed, trials = std::move(trials)](const std::stop_token& stop) mutable {
    work(stop, std::move(trials), timed);
  });
}

void Trials::clear() {
  thread_ = {};
  list_.clear();
  arrived_.clear();
  finished_ = 0;
  busy_ = ended_ = false;
}

void Trials::work(const std::stop_token& stop, std::vector<Trial> trials, bool timed) {
  std::optional<Analyzer> analyzer;
  for (Trial& trial : trials) {
    try {
      throw_if_cancelled(stop);
      if (!analyzer) analyzer.emplace(options_.engine, options_.gpu_ordinal);
      AnalysisRequest request = trial.setup.request();
      request.want_listing = false;
      request.contents = Feedback().after(trial.setup.launches() - 1, trial.setup.feedback, request, *analyzer, stop);
      const Analysis analysis = analyzer->analyze(request, stop);
      trial.facts = lessons::facts_of(analysis);
      if (timed && analysis.ran_on_gpu && trial.ran_cleanly()) time_trial(trial, analysis, options_.gpu_ordinal, stop);
    } catch (const Cancelled&) {
      break;
    } catch (const std::exception& error) {
      trial.error = error.what();
    }
    const std::scoped_lock lock(mutex_);
    arrived_.push_back(std::move(trial));
    wake_();
  }
  analyzer.reset();
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  wake_();
}

bool Trials::update() {
  const std::scoped_lock lock(mutex_);
  const bool changed = !arrived_.empty() || (busy_ && ended_);
  for (Trial& trial : arrived_) list_[finished_++] = std::move(trial);
  arrived_.clear();
  busy_ = busy_ && !ended_;
  return changed;
}

lessons::Setup with_defaults_stated(lessons::Setup setup, const Result& result) {
  if (!setup.launch.contains("grid.x")) setup.set_shape("grid", result.launch().grid);
  if (!setup.launch.contains("block.x")) setup.set_shape("block", result.launch().block);
  for (const auto& [name, value] : result.analysis.stated.arguments) {
    // Buffers are left to follow the numbers.
    if (lessons::as_number(value)) setup.arguments.emplace(name, value);
  }
  return setup;
}

std::vector<Trial> block_shape_trials(const lessons::Setup& setup, const Result& result) {
  const Launch& launch = result.launch();
  const bool flat = launch.block.y == 1 && launch.grid.y == 1;
  std::vector<Dim3> shapes;
  if (flat) {
    for (const std::uint32_t x : {16, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024})
      shapes.push_back({x, 1, launch.block.z});
  } else {
    for (const std::uint32_t threads : {64, 256, 1024}) {
      for (std::uint32_t x = 4; x <= std::min(threads, 128U); x *= 2)
        shapes.push_back({x, threads / x, launch.block.z});
    }
  }
  std::vector<Trial> trials;
  for (const Dim3& shape : shapes) {
    if (shape.count() > result.analysis.device.max_threads_per_block) continue;
    Trial trial{flat ? fmt::to_string(shape.x) : fmt::format("{}×{}", shape.x, shape.y),
                with_defaults_stated(setup, result)};
    trial.setup.set_shape("block", shape);
    const auto follow = [&](const char* name, std::uint32_t Dim3::* axis) {
      std::string& value = trial.setup.launch[name];
      const std::uint64_t span = std::uint64_t{launch.grid.*axis} * (launch.block.*axis);
      if (!lessons::has_formula(value)) value = fmt::to_string((span + shape.*axis - 1) / (shape.*axis));
    };
    follow("grid.x", &Dim3::x);
    follow("grid.y", &Dim3::y);
    trials.push_back(std::move(trial));
  }
  return trials;
}

std::vector<Trial> value_trials(const lessons::Setup& setup, const std::string& name, const SweepRange& range) {
  constexpr std::size_t most = 33;
  const auto [low, high] = std::minmax(range.from, range.to);
  double step = (high - low) / (range.whole ? most - 1 : 16);
  if (range.whole || step == 0) step = std::max(1.0, std::ceil(step));
  std::vector<Trial> trials;
  for (double value = low; value <= high + step * 1e-6 && trials.size() < most;) {
    trials.push_back({lessons::format_number(value, lessons::Numbers::prose), setup});
    trials.back().setup.set(name, lessons::format_number(value));
    value = !range.doubling ? value + step : value > 0 ? value * 2 : 1;
  }
  return trials;
}

std::vector<Trial> padding_trials(const lessons::Setup& setup, const Result& result, std::uint32_t shared_array) {
  const Module& module = *result.analysis.module;
  const Declaration* declaration = module.declaration(result.kernel().shared_arrays[shared_array].symbol);
  if (declaration == nullptr || declaration->field.dimensions.size() < 2) return {};
  const auto source =
      std::ranges::find(module.sources, declaration->file, [](auto& entry) { return entry.second.path; });
  if (source == module.sources.end()) return {};
  const std::string& text = source->second.text;
  const auto brackets = last_dimension(text, declaration->line, declaration->field.name);
  if (!brackets) return {};

  const std::size_t length = brackets->second - brackets->first - 1;
  const std::string old_size(trim(std::string_view(text).substr(brackets->first + 1, length)));
  const bool binds_loosely = old_size.find_first_of("<>?&|^") != std::string::npos;
  std::vector<Trial> trials;
  for (const int padding : {1, 2, 4, 8}) {
    const std::string size = fmt::format("{} + {}", binds_loosely ? "(" + old_size + ")" : old_size, padding);
    trials.push_back({fmt::format("[{}]", size), setup});
    trials.back().setup.source.edits[declaration->file] = std::string(text).replace(brackets->first + 1, length, size);
  }
  return trials;
}

}  // namespace warpscope::ui
