#include "runtime/forecast.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "channel/journal.hpp"
#include "timeline/predict.hpp"

namespace warpscope::runtime {
namespace {

using namespace timeline;

constexpr std::uint64_t max_journalled_steps = 2'000'000;
constexpr std::size_t max_recent_steps = 500'000;
/// Work issued longer than this before an event is taken to have ended by then.
constexpr std::uint64_t steps_of_history = 256;

}  // namespace

std::uint32_t Forecast::add_stream(int device, StreamKind kind, int priority) {
  const auto number = static_cast<std::uint32_t>(streams_.size());
  streams_.push_back(
      {kind == StreamKind::legacy_default ? "Default stream" : fmt::format("Stream {}", ++named_streams_),
       static_cast<std::uint32_t>(device), kind, priority});
  channel::append(channel::PlanStream{streams_.back()});
  return number;
}

std::uint64_t Forecast::add_step(Step step) {
  const std::uint64_t number = first_ + recent_.size();
  if (number < max_journalled_steps) channel::append(channel::PlanStep{step});
  if (number == max_journalled_steps)
    channel::append(channel::Note{fmt::format("Only the program's first {} calls are shown.", max_journalled_steps)});
  step.name.clear();
  step.call.clear();
  recent_.push_back(std::move(step));
  if (recent_.size() > max_recent_steps) recent_.pop_front(), ++first_;
  return number;
}

void Forecast::set_duration(std::uint64_t step, std::int64_t ns) {
  if (step < max_journalled_steps) channel::append(channel::KernelTime{step, ns});
  if (step >= first_) recent_[step - first_].duration_ns = ns;
}

double Forecast::elapsed_ms(std::uint64_t start, std::uint64_t end) const {
  if (start > end) return -elapsed_ms(end, start);
  if (start == end || end <= first_) return 0;
  start = std::max(start, first_);
  Plan plan{.streams = streams_};
  for (std::uint64_t number = start - std::min(start - first_, steps_of_history); number <= end; ++number) {
    const Step& step = recent_[number - first_];
    // A memset of nothing, which no program issues, stands for the moment at which the stream reaches the event.
    if (number == start || number == end)
      plan.steps.push_back(
          {.thread = step.thread, .stream = step.stream, .work = {.kind = OperationKind::memset}, .in_graph = true});
    plan.steps.push_back(step);
  }
  const Trace trace = predict(plan, timing_);
  std::vector<Operation> marks;
  std::ranges::copy_if(trace.operations, std::back_inserter(marks), [&](const Operation& operation) {
    return trace.works[operation.work].kind == OperationKind::memset && trace.works[operation.work].bytes == 0;
  });
  return static_cast<double>(marks.back().end_ns - marks.front().end_ns) / 1e6;
}

}  // namespace warpscope::runtime
