#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "timeline/plan.hpp"

namespace warpscope::timeline {

/// A user's kernel, which takes the place of the built-in one in every chunk.
struct UserKernel {
  std::string name;
  Work work;
  /// Of one launch, alone on the device.
  std::int64_t duration_ns = 0;
  /// Where that duration comes from, as a sentence. It becomes a note of the trace.
  std::string basis;

  friend bool operator==(const UserKernel&, const UserKernel&) = default;
};

/// The settings of a stream experiment: data is cut into chunks, and each is copied in, worked on and copied out.
/// parameters() describes them.
struct Experiment {
  enum class Memory : std::uint8_t { pinned, pageable, managed };
  enum class Order : std::uint8_t { depth, breadth };
  enum class Between : std::uint8_t { nothing, default_stream, device_sync };
  enum class Copies : std::uint8_t { both, in, out, none };
  enum class Streams : std::uint8_t { blocking, non_blocking };
  enum class Priority : std::uint8_t { equal, last_high };
  enum class Events : std::uint8_t { none, chain, stages };
  enum class Kernel : std::uint8_t { spin, open_kernel };
  enum class Switch : std::uint8_t { off, on };

  int streams = 4;
  double mib = 32;
  double kernel_ms = 2;
  int blocks = 16;
  Memory host_memory = Memory::pinned;
  Order order = Order::depth;
  Between between_chunks = Between::nothing;
  int chunks = 0;
  int block_threads = 1024;
  int kernels = 1;
  Copies copies = Copies::both;
  Streams stream_kind = Streams::blocking;
  Priority priority = Priority::equal;
  Events events = Events::none;
  double callback_ms = 0;
  double host_ms = 0;
  int host_threads = 1;
  Switch graph = Switch::off;
  int devices = 1;
  /// `open_kernel` asks whoever runs the experiment to fill in `user_kernel`.
  Kernel work = Kernel::spin;
  std::optional<UserKernel> user_kernel;

  friend bool operator==(const Experiment&, const Experiment&) = default;
};

/// One setting, as sliders, `--set`, lessons and the options of `streams` name it.
struct Parameter {
  std::string name;
  std::string label;
  std::string help;
  /// The spellings of a choice, whose value is an index into them. Empty for a number.
  std::vector<std::string> choices;
  bool whole = true;
  double minimum = 0;
  double maximum = 0;
  /// The most that a slider offers; more can be typed.
  double slider_maximum = 0;
  std::function<double(const Experiment&)> get;
  std::function<void(Experiment&, double)> set;

  std::string text(const Experiment& experiment) const;
  /// A user's kernel brings its own time and shape.
  bool only_for_spin() const { return name == "kernel-ms" || name == "blocks" || name == "block-threads"; }
};

std::span<const Parameter> parameters();

/// `_` may stand for `-` in the name. Null where there is none.
const Parameter* find_parameter(std::string_view name);

/// Throws InputError, naming what is allowed.
void set_parameter(Experiment& experiment, std::string_view name, std::string_view value);

/// Throws InputError for settings that cannot go together.
Plan make_plan(const Experiment& experiment);

}  // namespace warpscope::timeline
