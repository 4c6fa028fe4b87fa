#include <fmt/format.h>

#include <bit>
#include <map>

#include "analysis/launch_queue.hpp"
#include "analysis/recording.hpp"
#include "analysis/rules/races.hpp"
#include "analysis/values.hpp"
#include "base/bytes.hpp"
#include "base/symbols.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

using rules::Fault;
using rules::FaultKind;

/// An address in the user's terms.
struct Target {
  std::string name;
  std::int64_t offset = 0;
  std::uint64_t bytes = 0;
  unsigned element_bytes = 1;
  /// Declared extents, outermost first, where there is more than one.
  std::vector<std::uint64_t> extents;
  std::string hint;

  std::int64_t index() const { return offset >> std::countr_zero(element_bytes); }

  std::string element() const {
    std::string inner;
    std::int64_t rest = index();
    for (std::size_t i = extents.size(); i > 1 && rest >= 0; rest /= static_cast<std::int64_t>(extents[--i]))
      inner.insert(0, fmt::format("[{}]", rest % extents[i - 1]));
    return fmt::format("{}[{}]{}", name, rest, inner);
  }

  std::string distance() const {
    const auto count = static_cast<std::int64_t>(bytes / element_bytes);
    const auto spelt = [](std::int64_t n) { return n == 1 ? std::string("one") : std::to_string(n); };
    if (offset < 0) return fmt::format("{} before the start", spelt(-index()));
    if (index() < count) return fmt::format("running past the end of its {} elements", count);
    return fmt::format("{} past the end of its {} elements", spelt(index() - count + 1), count);
  }
};

class Reporter {
 public:
  Reporter(const RunInputs& inputs, const MemoryReader& read, const Fault& fault, std::uint32_t at)
      : inputs_(inputs), read_(read), fault_(fault), at_(at), instruction_(inputs.program.kernel.code[at]) {}

  Finding finding() const {
    Finding finding{.source = instruction_.source, .instruction = at_, .block = block(), .thread = thread()};
    finding.space = fault_.space;
    finding.address = fault_.address;
    const auto set = [&](FindingKind kind, std::string message) {
      finding.kind = kind;
      finding.message = std::move(message);
    };
    const std::uint64_t threads = inputs_.launch.block.count();
    switch (fault_.kind) {
      case FaultKind::out_of_bounds: set(FindingKind::out_of_bounds, out_of_bounds()); break;
      case FaultKind::misaligned: set(FindingKind::misaligned, misaligned()); break;
      case FaultKind::race: set(FindingKind::race, race()); break;
      case FaultKind::uninitialized_read:
        set(FindingKind::uninitialized_read,
            fmt::format("{} {} {}, which no thread has written yet. Shared memory starts with whatever was left in it.",
                        who(), verb(), target()->element()));
        break;
      case FaultKind::different_barriers:
        set(FindingKind::barrier_divergence, fmt::format("{} waits at this barrier while other threads of its block "
                                                         "wait at another. Move the barrier out of the branch.",
                                                         who()));
        break;
      case FaultKind::skipped_barrier:
        set(FindingKind::barrier_divergence,
            fmt::format("{} goes past this barrier without waiting: only {} of {} threads reach it. Move the barrier "
                        "out of the branch or loop.",
                        who(), fault_.detail, threads));
        break;
      case FaultKind::exited_before_barrier:
        finding.severity = Severity::advice;
        set(FindingKind::barrier_divergence,
            fmt::format("{} has already returned: only {} of {} threads reach this barrier. Current GPUs count "
                        "returned threads as arrived, but any work that they owed is missing.",
                        who(), fault_.detail, threads));
        break;
      case FaultKind::deadlock:
        set(FindingKind::barrier_divergence,
            fmt::format(
                "{} waits here for threads that never come, so the block would hang. Check the mask or thread count.",
                who()));
        break;
      case FaultKind::step_limit:
        set(FindingKind::step_limit,
            fmt::format("{} is still in this loop after its warp has run {} instructions, so the run was stopped.",
                        who(), inputs_.steps_per_warp()));
        break;
      case FaultKind::time_limit:
        set(FindingKind::step_limit, fmt::format("{} is still in this loop after seconds, so the run was stopped. It "
                                                 "may be waiting for something that never happens.",
                                                 who()));
        break;
      case FaultKind::failed_assert:
        if (instruction_.opcode == ptx::Opcode::fail_assert)
          finding.failed_condition = read_string(fault_.address, read_);
        set(FindingKind::assert, failed_assert(finding.failed_condition));
        break;
    }
    return finding;
  }

 private:
  std::uint64_t block() const { return ~fault_.rank >> 10; }
  std::uint32_t thread() const { return ~fault_.rank & 1023; }
  const ptx::Access& access() const { return *instruction_.access; }

  std::string who() const {
    return fmt::format("Thread {} of block {}", coordinates(inputs_.launch.block, thread()),
                       coordinates(inputs_.launch.grid, block()));
  }

  const char* verb() const {
    return access().kind == ptx::Access::Kind::load    ? "reads"
           : access().kind == ptx::Access::Kind::store ? "writes"
                                                       : "updates";
  }

  Target declared(const std::string& symbol, std::int64_t offset, std::uint64_t bytes) const {
    Target target{unqualified_name(symbol), offset, bytes, size_of(instruction_.type())};
    if (const auto shape = inputs_.program.array_shapes.find(symbol);
        shape != inputs_.program.array_shapes.end() && std::has_single_bit(shape->second.element_bytes)) {
      target.element_bytes = shape->second.element_bytes;
      if (std::ranges::count(shape->second.extents, 0) == 0) target.extents = shape->second.extents;
    }
    return target;
  }

  /// "argument_2", where the second argument points into it.
  std::string name_of(const LiveArray& array) const {
    const std::vector<ptx::Parameter>& parameters = inputs_.program.kernel.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i)
      if (parameters[i].bytes == sizeof(void*) &&
          value_at(inputs_.launch.parameters, parameters[i].offset) == array.address)
        return fmt::format("argument_{}", i + 1);
    return "allocation";
  }

  std::optional<Target> target() const {
    const ptx::Kernel& kernel = inputs_.program.kernel;
    const auto narrow = static_cast<std::uint32_t>(fault_.address);
    if (fault_.space == ptx::Space::shared) {
      if (ptx::shared_array_of(narrow) >= kernel.shared_arrays.size()) return std::nullopt;
      const ptx::SharedArray& array = kernel.shared_arrays[ptx::shared_array_of(narrow)];
      const std::uint32_t bytes = array.is_dynamic ? inputs_.launch.dynamic_shared_bytes : array.bytes;
      Target target =
          declared(array.symbol, static_cast<std::int32_t>(ptx::shared_offset_of(narrow) - array.offset), bytes);
      if (array.is_dynamic) target.hint = fmt::format(" The launch gives it {} bytes of dynamic shared memory.", bytes);
      return target;
    }
    if (fault_.space == ptx::Space::local)
      return Target{"local memory", static_cast<std::int32_t>(narrow - ptx::local_base), kernel.local_bytes,
                    size_of(instruction_.type())};

    const std::uint64_t region = ptx::region_of(fault_.address);
    const auto offset =
        static_cast<std::int64_t>(fault_.address - ptx::region_base(static_cast<std::uint32_t>(region)));
    if (region == ptx::heap_region)
      return Target{"the device heap", offset, empty_heap(inputs_.launch.heap_bytes).bytes};
    if (region == ptx::parameter_region) return Target{"the parameters' bytes", offset, kernel.parameter_bytes};
    if (const std::uint64_t i = region - ptx::first_variable_region; i < kernel.variables.size())
      return declared(kernel.variables[i].name, offset, kernel.variables[i].bytes);
    if (const LiveArray* array = live_array_for(inputs_.live_arrays, fault_.address))
      return Target{name_of(*array), static_cast<std::int64_t>(fault_.address - array->address), array->bytes.size(),
                    std::max(size_of(instruction_.type()), 1U)};
    if (region - ptx::first_buffer_region >= inputs_.launch.buffers.size()) return std::nullopt;
    const Buffer& buffer = inputs_.launch.buffers[region - ptx::first_buffer_region];
    return Target{
        buffer.name,
        offset,
        buffer.contents->size(),
        size_of(buffer.type),
        {},
        buffer.size_is_guessed
            ? fmt::format(" The size of {} was guessed, so the kernel may be right: give its true size.", buffer.name)
            : ""};
  }

  std::string out_of_bounds() const {
    const std::optional<Target> array = target();
    if (array) return fmt::format("{} {} {}, {}.{}", who(), verb(), array->element(), array->distance(), array->hint);
    if (fault_.space != ptx::Space::shared && ptx::region_of(fault_.address) == 0)
      return fmt::format("{} {} through a null pointer (address {:#x}).", who(), verb(), fault_.address);
    return fmt::format("{} {} address {:#x}, which is in none of its arrays.", who(), verb(), fault_.address);
  }

  std::string misaligned() const {
    const Target array = target().value_or(Target{"memory", static_cast<std::int64_t>(fault_.address)});
    return fmt::format("{} {} {} bytes at {} (byte {}), but such an access must start at a multiple of {}.", who(),
                       verb(), access().bytes, array.element(), array.offset, access().bytes);
  }

  std::string race() const {
    const auto other = std::bit_cast<rules::Stamp>(fault_.detail);
    std::string action = "also uses";
    if (inputs_.plan.slots <= 1U << rules::Stamp::slot_bits)
      for (const std::optional<rules::Site>& site : inputs_.plan.sites)
        if (site && site->slot == other.slot())
          action = fmt::format("{} at line {}", site->kind() == rules::AccessKind::load ? "reads" : "writes",
                               inputs_.program.kernel.code[site->instruction].source.line);
    const bool is_one_warp =
        other.thread() / warp_size == thread() / warp_size && (other.who & rules::Stamp::other_warps) == 0;
    const std::string rival =
        other.thread() == thread() ? "another thread" : "thread " + coordinates(inputs_.launch.block, other.thread());
    return fmt::format(
        "{} {} {}, which {} {}, with no barrier between them. {}", who(), verb(), target()->element(), rival, action,
        is_one_warp ? "Lanes of a warp need not run in step: add __syncwarp() or __syncthreads(), or use an atomic."
                    : "Add __syncthreads(), or use an atomic.");
  }

  std::string failed_assert(const std::optional<std::string>& condition) const {
    if (condition) return fmt::format("{} fails assert({}).", who(), *condition);
    return fmt::format("{} stops at {}.", who(),
                       instruction_.operands.empty() ? "a trap" : instruction_.operands[0].name);
  }

  const RunInputs& inputs_;
  const MemoryReader& read_;
  const Fault& fault_;
  std::uint32_t at_;
  const ptx::Instruction& instruction_;
};

}  // namespace

std::vector<Finding> make_findings(const RunInputs& inputs, const Recording& recording, const MemoryReader& read) {
  // An unrolled loop faults in many instructions of one line; the first thread to do so speaks for all.
  using Key = std::tuple<FaultKind, ptx::Location, std::uint64_t>;
  std::map<Key, std::uint32_t> first;
  const auto has = [&](FaultKind kind) {
    return std::ranges::any_of(recording.faults,
                               [&](const Fault& fault) { return fault.rank != 0 && fault.kind == kind; });
  };
  const bool hides_early_exits = recording.stopped || has(FaultKind::skipped_barrier);
  for (std::uint32_t slot = 0; slot < recording.faults.size(); ++slot) {
    const Fault& fault = recording.faults[slot];
    if (fault.rank == 0 || (fault.kind == FaultKind::exited_before_barrier && hides_early_exits)) continue;
    const std::uint64_t array =
        fault.space == ptx::Space::shared ? ptx::shared_array_of(fault.address) : ptx::region_of(fault.address);
    const ptx::Location line = inputs.program.kernel.code[slot / rules::fault_slots_per_instruction].source;
    std::uint32_t& best = first.try_emplace({fault.kind, line, array}, slot).first->second;
    if (fault.rank > recording.faults[best].rank) best = slot;
  }
  std::vector<Finding> findings;
  findings.reserve(first.size());
  for (const auto& [key, slot] : first)
    findings.push_back(
        Reporter(inputs, read, recording.faults[slot], slot / rules::fault_slots_per_instruction).finding());
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

}  // namespace warpscope
