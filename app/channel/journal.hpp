#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "channel/stack.hpp"
#include "ptx/types.hpp"
#include "timeline/plan.hpp"

namespace warpscope::channel {

enum class HostMistake : std::uint8_t {
  unchecked_error,
  bad_copy,
  host_pointer,
  device_pointer,
  early_read,
  leak,
  lost_output
};

/// For unchecked_error it is only a suspicion: the source says whether `call`'s result is used.
struct HostFinding {
  HostMistake kind = HostMistake::unchecked_error;
  Stack stack{};
  std::string message;
  std::string call;
  std::uint32_t number = 0;

  static auto members(auto& self) { return std::tie(self.kind, self.stack, self.message, self.call, self.number); }
};

/// Allocations from one place that were left at the end.
struct Leak {
  Stack stack{};
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  bool is_pinned = false;
};

/// The program has taken the error of the HostFinding with this number, with cudaGetLastError.
struct ErrorTaken {
  std::uint32_t number = 0;
};

struct KernelFinding {
  std::string kind;
  bool is_error = true;
  ptx::Location source;
  /// The symbol of the kernel that the host launched; empty where the finding may be in one of its children.
  std::string kernel;
  std::string message;

  static auto members(auto& self) { return std::tie(self.kind, self.is_error, self.source, self.kernel, self.message); }
};

// The CPU runtime's plan of what the program issued. Streams and steps are numbered as they come.
struct PlanStream : timeline::Stream {
  static auto members(auto& self) { return std::tie(self.name, self.device, self.kind, self.priority); }
};
struct PlanStep : timeline::Step {
  static auto members(auto& self) {
    return std::tie(self.action, self.thread, self.stream, self.event, self.work, self.name, self.duration_ns,
                    self.call, self.in_graph);
  }
};
struct KernelTime {
  std::uint64_t step = 0;
  std::int64_t duration_ns = 0;
};

/// A sentence for the trace.
struct Note {
  std::string text;

  static auto members(auto& self) { return std::tie(self.text); }
};

using Entry = std::variant<HostFinding, Leak, ErrorTaken, KernelFinding, PlanStream, PlanStep, KernelTime, Note>;

/// Inside a program: appends to the journal of this process and library at once, so that a crash loses nothing.
void append(const Entry& entry);

/// The whole entries of each journal in the job's folder.
std::vector<std::vector<Entry>> read_journals(const std::filesystem::path& folder);

}  // namespace warpscope::channel
