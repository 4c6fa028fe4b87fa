#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "timeline/experiment.hpp"
#include "timeline/text.hpp"

namespace warpscope::timeline {
namespace {

template <typename T>
Parameter number(const char* name, const char* label, T Experiment::* member, double minimum, double slider_maximum,
                 double maximum, const char* help) {
  return {.name = name,
          .label = label,
          .help = help,
          .whole = !std::is_floating_point_v<T>,
          .minimum = minimum,
          .maximum = maximum,
          .slider_maximum = slider_maximum,
          .get = [member](const Experiment& experiment) { return static_cast<double>(experiment.*member); },
          .set = [member](Experiment& experiment, double value) { experiment.*member = static_cast<T>(value); }};
}

template <typename Enum>
Parameter choice(const char* name, const char* label, Enum Experiment::* member, const char* help) {
  constexpr double last = magic_enum::enum_count<Enum>() - 1;
  Parameter parameter = number(name, label, member, 0, last, last, help);
  for (const Enum value : magic_enum::enum_values<Enum>()) parameter.choices.push_back(dashed_name(value));
  return parameter;
}

double parse_value(const Parameter& parameter, std::string_view text) {
  if (!parameter.choices.empty()) {
    const auto found = std::ranges::find(parameter.choices, text);
    if (found != parameter.choices.end()) return static_cast<double>(found - parameter.choices.begin());
    throw InputError("{} is one of {}, not \"{}\"", parameter.name, fmt::join(parameter.choices, ", "), text);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && value >= parameter.minimum && value <= parameter.maximum &&
      (!parameter.whole || value == std::floor(value)))
    return value;
  throw InputError("{} is a {} from {} to {}, not \"{}\"", parameter.name, parameter.whole ? "whole number" : "number",
                   parameter.minimum, parameter.maximum, text);
}

}  // namespace

std::string Parameter::text(const Experiment& experiment) const {
  const double value = get(experiment);
  return choices.empty() ? fmt::format("{}", value) : choices.at(static_cast<std::size_t>(value));
}

std::span<const Parameter> parameters() {
  using E = Experiment;
  static const std::vector<Parameter> all{
      number("streams", "Streams", &E::streams, 1, 16, 128, "Streams that take the chunks in turn"),
      number("mib", "Data (MiB)", &E::mib, 0, 512, 16384, "MiB copied each way, over all chunks"),
      number("kernel-ms", "Kernel (ms)", &E::kernel_ms, 0, 32, 10000, "Kernel time over all chunks, each run alone"),
      number("blocks", "Blocks", &E::blocks, 1, 1024, 1 << 20, "Blocks in each kernel's grid"),
      choice("host-memory", "Host memory", &E::host_memory, "Managed memory is moved by prefetching"),
      choice("order", "Order", &E::order, "Issue chunk by chunk (depth), or stage by stage (breadth)"),
      choice("between-chunks", "After a chunk", &E::between_chunks,
             "An empty launch in the default stream, or cudaDeviceSynchronize, after each chunk"),
      number("chunks", "Chunks", &E::chunks, 0, 32, 1024, "Pieces that the work is cut into; 0 gives one per stream"),
      number("block-threads", "Block size", &E::block_threads, 1, 1024, 1024, "Threads in each block"),
      number("kernels", "Kernels", &E::kernels, 0, 64, 1024, "Kernels that share each chunk's kernel time"),
      choice("copies", "Copies", &E::copies, "Which copies each chunk has"),
      choice("stream-kind", "Stream kind", &E::stream_kind, "Blocking streams take turns with the default stream"),
      choice("priority", "Priority", &E::priority, "Whether the last stream's blocks go first"),
      choice("events", "Events", &E::events,
             "chain: a chunk waits for the one before; stages: copies get streams of their own, tied by events"),
      number("callback-ms", "Callback (ms)", &E::callback_ms, 0, 4, 100,
             "A host function in the stream after each chunk"),
      number("host-ms", "Host (ms)", &E::host_ms, 0, 32, 10000,
             "Work on the host, over all chunks, done after each is issued"),
      number("host-threads", "Host threads", &E::host_threads, 1, 8, 32, "Threads that share the streams"),
      choice("graph", "CUDA graph", &E::graph, "Capture the work and launch it as one graph"),
      number("devices", "Devices", &E::devices, 1, 4, 16, "GPUs that share the streams"),
      choice("work", "Kernel", &E::work,
             "The built-in kernel of a set time, or one launch of the kernel that is open")};
  return all;
}

const Parameter* find_parameter(std::string_view name) {
  std::string wanted(name);
  std::ranges::replace(wanted, '_', '-');
  const auto found = std::ranges::find(parameters(), wanted, &Parameter::name);
  return found == parameters().end() ? nullptr : &*found;
}

void set_parameter(Experiment& experiment, std::string_view name, std::string_view value) {
  if (const Parameter* parameter = find_parameter(name)) {
    parameter->set(experiment, parse_value(*parameter, value));
    return;
  }
  std::vector<std::string_view> names;
  for (const Parameter& parameter : parameters()) names.emplace_back(parameter.name);
  throw InputError("a stream experiment has no setting \"{}\"; it has {}", name, fmt::join(names, ", "));
}

}  // namespace warpscope::timeline
