#include "record/program_forecast.hpp"

#include <magic_enum/magic_enum.hpp>

#include "timeline/predict.hpp"
#include "timeline/text.hpp"
#include "timeline/trace_builder.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;

/// Adds one process. A program can overwrite the runtime's memory, so nothing is taken on trust.
void add_journal(Plan& plan, const std::vector<channel::Entry>& journal, std::uint32_t devices) {
  const std::size_t first_stream = plan.streams.size(), first_step = plan.steps.size();
  std::uint32_t first_event = 0, first_thread = 0;
  for (const timeline::Step& step : plan.steps) {
    first_event = std::max(first_event, step.event + 1);
    first_thread = std::max(first_thread, step.thread + 1U);
  }
  for (const channel::Entry& entry : journal) {
    if (const auto* note = std::get_if<channel::Note>(&entry)) plan.notes.push_back(valid_utf8(note->text));
    if (const auto* time = std::get_if<channel::KernelTime>(&entry);
        time != nullptr && time->step < plan.steps.size() - first_step)
      plan.steps[first_step + time->step].duration_ns = std::max<std::int64_t>(time->duration_ns, 0);
    if (const auto* stream = std::get_if<channel::PlanStream>(&entry)) {
      if (stream->device >= devices || plan.streams.size() == max_streams) return;
      plan.streams.push_back({valid_utf8(stream->name), stream->device, stream->kind, stream->priority});
    }
    if (const auto* taken = std::get_if<channel::PlanStep>(&entry)) {
      if (taken->stream >= plan.streams.size() - first_stream || first_thread + taken->thread >= max_threads ||
          !magic_enum::enum_contains(taken->action) || !magic_enum::enum_contains(taken->work.kind) ||
          !magic_enum::enum_contains(taken->work.host_memory))
        return;
      timeline::Step& step = plan.steps.emplace_back(*taken);
      step.stream += first_stream;
      step.event += first_event;
      step.thread += first_thread;
      step.name = valid_utf8(step.name);
      step.call = valid_utf8(step.call);
    }
  }
}

}  // namespace

Trace predict_run(const std::vector<std::vector<channel::Entry>>& journals, const channel::Job& job) {
  Plan plan{.notes = {"No GPU ran this. Kernel durations are rough estimates from their counts, and so are the event "
                      "times that the program printed; its own host timers measured the CPU engine."}};
  for (const std::vector<channel::Entry>& journal : journals) add_journal(plan, journal, job.devices);
  return predict(plan, load_timing(job.timing));
}

}  // namespace warpscope::record
